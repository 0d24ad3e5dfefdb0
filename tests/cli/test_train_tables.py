"""Trains on CSV files, and predicts from them."""

import csv
import io
import json
import random

from running import Page, ProgramTest

HEADER = ["id", "size", "colour", "kind", "price"]


def fruit(count, seed=0):
    """The kind follows from size and colour together, and so does the price."""
    noise = random.Random(seed)
    for number in range(count):
        size = noise.choice((1, 5)) + noise.randrange(100) / 100
        colour = noise.choice(("red", "grün"))
        kind = "pêche" if (size > 3) == (colour == "red") else "plum"
        yield [number * 3, size, colour, kind, round(1000 + 20 * size + 50 * (colour == "red"), 2)]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


class Tables(ProgramTest):
    KIND = ("--target", "kind", "--ignore", "price", "--epochs", "20")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("fruit.csv", as_csv([HEADER, *fruit(300)]))
        cls.trained = cls.wick("train", "--data", "fruit.csv", "--out", "kind", *cls.KIND)

    @classmethod
    def write(cls, name, text, encoding="utf-8"):
        (cls.folder / name).write_bytes(text.encode(encoding))
        return name

    def predict(self, model, text, *flags):
        result = self.wick("predict", model, self.write("new.csv", text), *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return list(csv.reader(io.StringIO(result.stdout)))

    def test_a_classifier_learns_and_says_what_it_made_of_the_columns(self):
        self.assertIn("Test accuracy 100.00%", self.trained.stdout)
        self.assertIn('"id" is left out: it numbers the rows. --features', self.trained.stderr)
        self.assertIn("216 rows are for training, 24 for validation, and 60", self.trained.stderr)
        self.assertIn('are "size" as numbers, and "colour" as categories', self.trained.stderr)
        rows = list(fruit(50, seed=1))
        predicted = self.predict("kind", as_csv([HEADER, *rows]), "--keep", "id")
        self.assertEqual(predicted[0], ["id", "prediction", "probability"])
        self.assertEqual([row[:2] for row in predicted[1:]], [[str(r[0]), r[3]] for r in rows])

    def test_a_regressor_predicts_in_the_targets_units(self):
        for model, worst in (("linear", 0.01), ("mlp", 2)):
            result = self.train("fruit.csv", model, "--target", "price", "--model", model)
            self.assertEqual(result["task"], "regression")
            self.assertLess(result["test_mae"], result["test_rmse"])
            self.assertLess(result["test_rmse"], worst)
            predicted = self.predict(model, "size,colour,kind\n5.5,red,pêche\n")
            self.assertEqual(predicted[0], ["prediction"])
            self.assertAlmostEqual(float(predicted[1][0]), 1160, delta=worst)
        self.assertIn("Largest errors", Page(self.folder / "mlp/report.html").texts)

    def test_an_untidy_export_gives_the_same_weights(self):
        rows = [[str(cell).replace(".", ",") for cell in row[::-1]] for row in fruit(300)]
        rows[7][1] = f" {rows[7][1].upper()} "
        untidy = [["Harvest"], [], HEADER[::-1], *rows[:9], [""] * 5, *rows[9:]]
        for delimiter, encoding in ((";", "cp1252"), ("\t", "utf-16"), (",", "utf-8-sig")):
            self.write("untidy.csv", as_csv(untidy, delimiter=delimiter), encoding)
            named = ("--encoding", encoding) if encoding == "cp1252" else ()
            self.train("untidy.csv", "untidy", *self.KIND, "--threads", "3", *named)
            self.assertEqual(self.weights("untidy"), self.weights("kind"))

    def test_the_simulated_gpu_trains_and_predicts_as_the_cpu_does(self):
        flags = ("--target", "price", "--epochs", "3", "--device")
        cpu, sim = (self.train("fruit.csv", name, *flags, name) for name in ("cpu", "sim"))
        self.assertAlmostEqual(cpu["test_loss"], sim["test_loss"], delta=1e-4)
        text = "size,colour\n1.5,red\n"
        self.assertEqual(self.predict("kind", text, "--device", "sim"), self.predict("kind", text))

    def test_predict_matches_columns_by_name(self):
        expected = self.predict("kind", "size,colour\n1.5,red\n5.5,grün\n")
        self.assertEqual([row[0] for row in expected[1:]], ["plum", "plum"])
        self.assertEqual(self.predict("kind", "x;COLOUR;Size\n?;Red;1,5\n#;GRÜN;5,5\n"), expected)
        self.assertEqual(self.predict("kind", "size,colour\n"), expected[:1])

        gaps = self.wick("predict", "kind", self.write("gaps.csv", "size,colour\n,red\n2,blue\n"))
        self.assertRegex(gaps.stdout, r"\Aprediction,probability\n(\w+,[01]\.\d{4}\n){2}\Z")
        self.assertIn('line 3, column "colour": the model does not know "blue"', gaps.stderr)
        self.assertIn('line 2, column "size": the cell is missing', gaps.stderr)
        lacking = self.wick("predict", "kind", "fruit.csv", self.write("less.csv", "size\n1\n"))
        self.assert_refused(lacking, 1, 'less.csv has no column "colour"')

    def test_names_stay_text_in_a_spreadsheet_and_in_the_report(self):
        labels = ["=1+1", "@a", "-x", "+a,b", '<img src=x onerror="f()">', "-1", "é\nf"]
        column = "</li><script>&amp;"
        rows = [[label, label] for label in labels] * 10
        self.write("<u>.csv", as_csv([[column, "=y"], *rows]))
        self.train("<u>.csv", "odd", "--target", "=y", "--epochs", "40")
        page = Page(self.folder / "odd/report.html")
        self.assertFalse({"script", "img", "u"} & set(page.tags))
        self.assertIn(labels[4], page.texts)
        self.assertIn(column, "".join(page.texts))

        self.wick("predict", "odd", "<u>.csv", "--keep", "=y", "--out", "out.csv")
        written = (self.folder / "out.csv").read_text(encoding="utf-8")
        self.assertTrue(written.startswith("\ufeff'=y,prediction"))
        safe = ["'" + label for label in labels[:4]] + labels[4:]
        found = list(csv.reader(io.StringIO(written)))[1:8]
        self.assertEqual([row[:2] for row in found], [[label, label] for label in safe])
        self.assert_refused(
            self.wick("predict", "odd", "out.csv", "--out", "./out.csv"), 1, "input"
        )

    def test_only_formulas_are_guarded_and_json_has_the_cells_as_they_are(self):
        run = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\uff1d1", "-cmd|' /c x'!A0"]
        same = ["007", "1-2", "1e5", "12345678901234567", "SEPT2", "5%", "+1", "-1e5", "-", 'a"\\']
        text = as_csv([["id", "size", "colour"], *([cell, 1, "red"] for cell in run + same)])
        found = self.predict("kind", text, "--keep", "id")[1:]
        self.assertEqual([row[0] for row in found], ["'" + cell for cell in run] + same)

        self.wick("predict", "kind", "new.csv", "--keep", "id", "--json", "--out", "new.json")
        expected = [
            {"id": cell, "prediction": "plum", "probability": float(found[0][2])}
            for cell in run + same
        ]
        self.assertEqual(json.loads((self.folder / "new.json").read_text("utf-8")), expected)
        none = self.wick("predict", "kind", self.write("none.csv", "size,colour\n"), "--json")
        self.assertEqual(json.loads(none.stdout), [])
        twice = self.wick("predict", "kind", "new.csv", "--json", "--keep", "prediction")
        self.assert_refused(twice, 1, 'the key "prediction" twice')

    def test_predict_gives_one_result_for_each_row_or_an_error(self):
        for rows, message, flags, count in (
            ("1,red,7\n,,\n5,red,8\n", "line 3: the row is empty", ["--skip-empty-rows"], 2),
            ("-,name,EUR\n1,red,7\n", "line 2: this looks like a row of", ["--skip-lines", "2"], 1),
            (",red,7\n,grün,8\n", '"size" is empty in every row', ["--allow-empty"], 2),
            ("1,red,7\n,,8\n", "line 3: the row has none of the values", ["--allow-empty"], 2),
        ):
            text = "size,colour,price\n" + rows
            result = self.wick("predict", "kind", self.write("holes.csv", text))
            self.assert_refused(result, 1, message)
            self.assertIn(flags[0], result.stderr)
            self.assertEqual(len(self.predict("kind", text, *flags)), 1 + count)

    def test_predict_replaces_neither_its_input_nor_its_model(self):
        (self.folder / "link.csv").symlink_to("fruit.csv")
        for out in ("link.csv", "kind/model.safetensors", "kind/report.html", "kind/result.json"):
            before = (self.folder / out).read_bytes()
            self.assert_refused(self.wick("predict", "kind", "fruit.csv", "--out", out), 1, "input")
            self.assertEqual((self.folder / out).read_bytes(), before)
        for _ in range(2):
            result = self.wick("predict", "kind", "fruit.csv", "--out", "kind/new.csv")
            self.assertEqual(result.returncode, 0, result.stderr)

    def test_two_common_spellings_are_refused_until_a_flag_settles_them(self):
        for labels in (["A", "a", "B", "b"], ["Masse", "Maße", "x"], ["3.1", "3.10", "3.2"]):
            rows = [[f"k{i}", label] for i, label in enumerate(labels)]
            self.write("spelt.csv", as_csv([["x", "y"], *rows * 20]))
            result = self.wick("train", "--data", "spelt.csv", "--target", "y", "--out", "never")
            for part in (f'"{labels[0]}"', f'"{labels[1]}"', "--spellings to merge or to keep"):
                self.assert_refused(result, 1, part)
            self.train("spelt.csv", "apart", "--target", "y", "--spellings", "keep")
            found = self.predict("apart", as_csv([["x", "y"], *rows]))
            self.assertEqual([row[0] for row in found[1:]], labels)

    def test_a_stray_spelling_is_reported(self):
        self.write("stray.csv", "x,y\n" + "red,no\nblue,yes\n" * 9 + "RED,No\n")
        words = ("--data", "stray.csv", "--target", "y", "--epochs", "1", "--out", "stray")
        notes = self.wick("train", *words).stderr
        self.assertIn('In "y", spellings are merged: "No" into "no". --spellings', notes)
        self.assertIn('In "x", spellings are merged: "RED" into "red"', notes)
        notes = self.wick("predict", "stray", "stray.csv").stderr
        self.assertIn('line 20, column "x": "RED" is taken for "red"', notes)

    def test_the_model_remembers_its_marks_for_missing_cells(self):
        self.write("marks.csv", "x,y\n" + "1,a\n2,b\n0,c\n" * 9)
        self.train("marks.csv", "marks", "--target", "y", "--missing", "0")
        self.assertEqual([row[0] for row in self.predict("marks", "x\n0\n1\n")[1:]], ["c", "a"])

    def test_another_encoding_needs_its_name(self):
        for encoding, word in (("cp1251", "груша"), ("gbk", "苹果"), ("cp1252", "poiré")):
            self.write("coded.csv", as_csv([["x", "y"], *[[1, "a"], [2, word]] * 9]), encoding)
            result = self.wick("train", "--data", "coded.csv", "--target", "y", "--out", "never")
            self.assert_refused(result, 1, "coded.csv, line 3: the byte")
            self.assertIn("--encoding", result.stderr)
            self.train("coded.csv", "coded", "--target", "y", "--encoding", encoding)
            self.assertEqual(self.predict("coded", "x\n2\n")[1][0], word)

    def test_a_number_far_from_those_in_training_gets_a_note(self):
        self.write("far.csv", "size,colour\n7,red\n550,red\n")
        note = self.wick("predict", "kind", "far.csv").stderr
        self.assertRegex(note, r'\Afar.csv, line 3, column "size": "550" is far .*: 1\n\Z')

    def test_a_target_far_from_zero_keeps_its_digits(self):
        self.write("late.csv", as_csv([["x", "y"], *([i, 1.7e12 + i / 2] for i in range(50))]))
        self.train("late.csv", "late", "--target", "y", "--model", "linear")
        self.assertAlmostEqual(float(self.predict("late", "x\n7\n")[1][0]), 1.7e12 + 3.5, delta=0.1)

    def test_the_report_stays_small_for_a_thousand_classes(self):
        rows = [[i % 7, f"class {i % 1000}"] for i in range(5000)]
        self.write("many.csv", as_csv([["x", "y"], *rows]))
        self.train("many.csv", "many", "--target", "y", "--epochs", "1")
        self.assertIn("Commonest confusions", Page(self.folder / "many/report.html").texts)
        self.assertLess((self.folder / "many/report.html").stat().st_size, 30_000)

    def test_the_area_under_the_curve_counts_ties_as_half(self):
        # Of the 16 pairs of a "no" and a "yes", 9 are in order and 6 are ties.
        self.write("ties.csv", "x,y\n" + "0,no\n" * 3 + "0,yes\n1,no\n" + "1,yes\n" * 3)
        result = self.train("ties.csv", "ties", "--target", "y", "--test-share", "0")
        self.assertEqual(result["training_accuracy"], 0.75)
        self.assertIn("0.750", Page(self.folder / "ties/report.html").texts)

    def test_a_tiny_table_with_gaps_trains(self):
        self.write("tiny.csv", "x,y\n1,a\n2,\n3,b\n4,NA\n")
        result = self.wick("train", "--data", "tiny.csv", "--target", "y", "--out", "tiny")
        self.assertIn("Rows with no target are left out: 2, from line 3", result.stderr)
        self.assertIn('Their target is empty or "NA"', result.stderr)
        self.assertIn("Training accuracy 100.00%", result.stdout)

    def test_each_doubt_names_its_line_and_the_flag_that_settles_it(self):
        numbers = "".join(f"{i};{i}\n" for i in range(5))
        for text, message, flag, value in (
            ("x;y\n1.234;9\n", 'line 2, column "x": "1.234" is', "--decimal", [","]),
            ("x;y\nn.d.;9\n", '"n.d." is not a number', "--missing", ["n.d."]),
            ("x;y\nn.d.;9\n", '"n.d." is not a number', "--categorical", ["x"]),
            ("x;y\nkg;m\n", 'line 2, column "y": "m"', "--skip-lines", ["2"]),
            ("x;y\n7\n", "line 2: the row has 1 cell", "--pad-rows", []),
            ("x;y\n7;few\n", '"few" is not a number', "--task", ["classification"]),
        ):
            self.write("doubt.csv", text + numbers)
            words = ("--target", "y", "--epochs", "1")
            result = self.wick("train", "--data", "doubt.csv", "--out", "never", *words)
            self.assert_refused(result, 1, message)
            self.assertIn(flag, result.stderr)
            self.train("doubt.csv", "settled", *words, flag, *value)
        self.assertFalse((self.folder / "never").exists())

    def test_mistakes_in_the_flags_are_named(self):
        for flags, status, message in (
            ((), 1, 'with --target: fruit.csv has "id", "size"'),
            (("--target", "knd"), 1, 'has no column "knd"'),
            (("--target", "kind", "--model", "cnn"), 1, "a table takes mlp or linear"),
            (("--target", "kind", "--features", "kind"), 1, "both the target and a feature"),
            (("--target", "kind", "--lr", "1e20"), 1, "training diverged"),
            (("--target", "kind", "--flip"), 2, "--flip: it is for a folder"),
            (("--target", "kind", "--delimiter", ";;"), 2, "--delimiter"),
        ):
            result = self.wick("train", "--data", "fruit.csv", "--out", "x", *flags)
            self.assert_refused(result, status, message)
        self.assert_refused(self.wick("train", "--data", "no.csv"), 1, "no.csv: No such file")
