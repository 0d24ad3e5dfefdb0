"""Builds and runs Go code against the installed library. Run it through tools/with_go.sh."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import unittest
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from tools.snippets import can_run, lay_out_files, snippets

ROOT = Path(__file__).resolve().parents[2]
MODULE = (ROOT / "go/go.mod").read_text().split()[1]
PRINT_A_TENSOR = f"""package main
import "fmt"
import "{MODULE}"
func Show() {{ fmt.Println(wick.Eye(1, 2)) }}
"""
OTHER_RELEASE = """static const char* table[] = {"0.0.7", "0123456789abcdef", 0};
void wick_binding_core(const char*** out) { *out = table; }
"""
PROGRAM = PRINT_A_TENSOR + "func main() { Show() }\n"
PRINTED = "tensor([[1., 0.]])\n"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


def post(server, address, body):
    """Returns the answer to a prediction, once the server listens, or None if it has exited."""
    while server.poll() is None:
        with suppress(ConnectionRefusedError), closing(HTTPConnection(address)) as connection:
            connection.request("POST", "/predict", body)
            return connection.getresponse().read().decode()
    return None


class Go(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.write(
            "go.mod",
            f"module user\ngo 1.25.0\nrequire {MODULE} v0.0.0\nreplace {MODULE} => {ROOT}/go\n",
        )

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def call(self, *command, succeeds=True, **environment):
        result = subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            text=True,
            env={**os.environ, **environment},
        )
        self.assertEqual(result.returncode == 0, succeeds, result.stdout + result.stderr)
        return result.stdout if succeeds else result.stderr

    def check_server(self, snippet):
        address = free_address()
        self.assertIn("localhost:8080", snippet)
        self.write(
            "main.go", (self.folder / "main.go").read_text().replace("localhost:8080", address)
        )
        self.call("go", "build", "-o", "server")
        with subprocess.Popen("./server", cwd=self.folder) as server:
            try:
                answer = post(server, address, "[[1, 2, 3, 4], [0, 0, 0, 0]]")
                self.assertRegex(answer, r"^\[[0-2],[0-2]\]$")
                self.assertIn("must be float32 [batch, 4]", post(server, address, "[[1, 2]]"))
            finally:
                server.kill()

    def test_the_packages(self):
        self.call("go", "test", "-C", ROOT / "go", "-count=1", "./...")

    def test_the_tour_and_the_packages_under_the_runtimes_checks(self):
        shutil.copy(Path(__file__).with_name("tour_test.go"), self.folder)
        self.call("go", "test", "-count=1")
        strict = ("go", "test", "-count=1", "-race", "-short", "-vet=off")
        self.call(*strict, ".", f"{MODULE}/...", GOEXPERIMENT="cgocheck2")

    def test_each_snippet_of_the_docs(self):
        found = [s for s in snippets("go") if s not in snippets("go", "tutorial")]
        self.assertGreater(len(found), 3)
        lay_out_files(self.folder)
        folders = (p.name for p in (ROOT / "go").iterdir() if any(p.glob("*.go")))
        standard = [
            "context",
            "encoding/json",
            "errors",
            "fmt",
            "io",
            "log",
            "net/http",
            "os",
            "strings",
        ]
        packages = {*standard, MODULE, *(f"{MODULE}/{name}" for name in folders)}
        names = {p: "wick" if p == MODULE else p.split("/")[-1] for p in packages}
        for snippet in found:
            used = [p for p in packages if re.search(rf"\b{names[p]}\.[A-Z]", snippet)]
            head = "package main\n" + "".join(f'import "{p}"\n' for p in used)
            body = snippet if "func main" in snippet else f"func main() {{\n{snippet}}}\n"
            self.write("main.go", snippet if snippet.startswith("package ") else head + body)
            if not can_run(snippet):
                self.call("go", "vet", ".")
                continue
            if "ListenAndServe" in snippet:
                self.check_server(snippet)
                continue
            printed = self.call("go", "run", ".")
            for promised in re.findall(r"// prints (.*)", snippet):
                self.assertIn(promised, printed)

    def test_the_tutorial_in_the_docs(self):
        page = (ROOT / "docs/tutorial.md").read_text()
        # Wick is installed already, so the first step is left out.
        _, create, check, train, serve, request, deploy = snippets("sh", "tutorial")
        (self.folder / "go.mod").unlink()
        self.folder /= "checkout"
        self.folder.mkdir()
        self.call("sh", "-ec", create, WICK_CHECKOUT=str(ROOT))
        self.folder = self.folder.with_name("spiral")
        address = free_address()
        for source in snippets("go", "tutorial"):
            path = re.match(r"// File: (.+)", source)[1]
            (self.folder / path).write_text(source.replace("localhost:8080", address))
        self.call("go", "vet", "./...")

        self.assertIn(f"```\n{self.call('sh', '-ec', check)}```", page)
        accuracy = re.search(r"test accuracy: (.+)%", self.call("sh", "-ec", train))[1]
        self.assertGreater(float(accuracy), 97)

        build, start = serve.splitlines()
        points = re.search(r"'(.+)' http://localhost:8080/predict", request)[1]
        for command in (build, deploy):
            self.call("sh", "-ec", command)
            with subprocess.Popen(start, cwd=self.folder) as server:
                try:
                    self.assertIn(f"```\n{post(server, address, points)}```", page)
                    self.assertIn("must be [x, y]", post(server, address, "[[1, 2, 3]]"))
                    self.assertIn("at least one point", post(server, address, "[]"))
                finally:
                    server.kill()

    def test_an_option_that_a_call_does_not_take_fails_to_compile(self):
        calls = (
            "wick.Eye(1, 1).Sum(wick.WithEps(1))",
            "wick.Eye(1, 1).Sum(wick.Float32CPU)",
            "nn.NewLinear(1, 1, wick.WithStride(2))",
            "nn.NewLinear(1, 1, wick.WithBias(nil))",
            "optim.NewSGD(nil, optim.WithBetas(0.9, 0.99))",
            'wick.Load("", wick.WithMetadata(nil))',
            "new(models.ImageClassifier).Classify(nil, nil, models.WithMultiLabel(true))",
        )
        packages = ("", "/models", "/nn", "/optim")
        imports = "".join(f'import "{MODULE}{name}"\n' for name in packages)
        self.write("main.go", f"package main\n{imports}func main() {{\n" + "\n".join(calls) + "\n}")
        complaints = self.call("go", "build", succeeds=False)
        self.assertEqual(complaints.count("does not implement"), len(calls), complaints)

    def test_a_static_program_runs_in_an_empty_root(self):
        self.write("main.go", PROGRAM)
        self.call("go", "build", "-tags", "wick_static", "-o", "root/program")
        self.assertNotIn("INTERP", self.call("readelf", "--program-headers", "root/program"))
        jail = ("chroot", "root", "/program") if os.geteuid() == 0 else ("root/program",)
        self.assertEqual(self.call(*jail), PRINTED)

    def test_a_static_program_can_have_the_models_library(self):
        self.write(
            "main.go",
            f'package main\nimport "fmt"\nimport "{MODULE}/models"\n'
            'func main() { _, err := models.Find("no/such"); fmt.Println(err) }\n',
        )
        self.call("go", "build", "-tags", "wick_static", "-o", "program")
        self.assertNotIn("INTERP", self.call("readelf", "--program-headers", "program"))
        self.assertIn("wick download no/such", self.call("./program"))

    def test_it_works_inside_a_plugin(self):
        self.write("cell/cell.go", PRINT_A_TENSOR)
        self.write(
            "main.go",
            'package main\nimport "plugin"\nfunc main() {\np, err := plugin.Open("cell.so")\n'
            'if err != nil { panic(err) }\nshow, _ := p.Lookup("Show")\nshow.(func())()\n}\n',
        )
        self.call("go", "build", "-buildmode=plugin", "-o", "cell.so", "./cell")
        self.assertEqual(self.call("go", "run", "."), PRINTED)

    def test_a_library_that_is_missing_or_of_another_release_is_an_error(self):
        self.write("main.go", PROGRAM)
        self.call("go", "build", "-o", "program", PKG_CONFIG_PATH="")
        for name, source in (("other", OTHER_RELEASE), ("older", "void wick_version(void) {}")):
            self.write(f"{name}/source.c", source)
            self.call(os.environ["CC"], "-shared", "-fPIC", f"{name}/source.c", "-o", f"{name}.so")
        for library, complaint in (
            ("./other.so", r"\./other.so is of Wick 0\.0\.7 .* make install"),
            ("./older.so", r"\./older.so is .* older release: .* make install"),
            ("./absent.so", r"WICK_LIBRARY=\./absent.so: .*No such file"),
        ):
            self.assertRegex(self.call("./program", WICK_LIBRARY=library), complaint)
        built = str(ROOT / "build/lib/libwick.so")
        self.assertEqual(self.call("./program", WICK_LIBRARY=built, PKG_CONFIG_PATH=""), PRINTED)

    def test_the_fashion_example_learns(self):
        printed = self.call("go", "run", f"{MODULE}/examples/fashion")
        print(printed)
        self.assertGreaterEqual(float(printed.split()[-1]), 0.91)
