"""Uses the Go example's server through OpenAI's own client, with real models on loopback."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import hub
import openai
import pydantic

ROOT = Path(__file__).resolve().parents[1]
KEY = "a key for this test"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string", "maxLength": 12}},
            "required": ["city"],
            "additionalProperties": False,
        },
    },
}


class Place(pydantic.BaseModel):  # type: ignore[misc]
    city: Literal["Paris", "Rome"]


class Answer(pydantic.BaseModel):  # type: ignore[misc]
    place: Place
    is_certain: bool


class Client(unittest.TestCase):
    client: Any
    model: str
    embedder: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.model, cls.embedder = (str(hub.download(name)) for name in (hub.SMOLLM, hub.MINILM))
        program = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "server")
        build = ("go", "build", "-C", ROOT / "go", "-o", program, "./examples/openai")
        with_go = ROOT / "tools/with_go.sh"
        subprocess.run((with_go, *build), check=True)
        flags = ("-chat", cls.model, "-embed", cls.embedder, "-listen", "127.0.0.1:0")
        server = cls.enterClassContext(
            subprocess.Popen(
                (with_go, program, *flags),
                env={**os.environ, "WICK_API_KEY": KEY},
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        cls.addClassCleanup(server.kill)
        assert server.stderr is not None
        line = server.stderr.readline()
        address = re.search(r"listening on (http://127\.0\.0\.1:\d+/v1)", line)
        assert address is not None, line
        # No proxy from the environment must come between the client and loopback.
        direct = openai.DefaultHttpxClient(trust_env=False)
        cls.client = cls.enterClassContext(
            openai.OpenAI(base_url=address[1], api_key=KEY, http_client=direct, max_retries=0)
        )

    def ask(self, **options: Any) -> Any:
        options = {"model": self.model, "messages": QUESTION, "max_tokens": 12} | options
        return self.client.chat.completions.create(**options)

    def test_a_stream_joins_to_the_whole_completion(self) -> None:
        whole = self.ask(logprobs=True, top_logprobs=2)
        # The client builds its results without checking them, so that is done here.
        type(whole).model_validate(whole.to_dict(), strict=True)
        choice = whole.choices[0]
        self.assertIn("Paris", choice.message.content)
        self.assertEqual(choice.finish_reason, "stop")
        spelled = b"".join(bytes(token.bytes) for token in choice.logprobs.content)
        self.assertEqual(spelled.decode(), choice.message.content)

        chunks = list(self.ask(stream=True, stream_options={"include_usage": True}))
        for chunk in chunks:
            type(chunk).model_validate(chunk.to_dict(), strict=True)
        pieces = [chunk.choices[0].delta.content or "" for chunk in chunks[:-1]]
        self.assertEqual("".join(pieces), choice.message.content)
        usage = chunks[-1].usage
        self.assertEqual(usage.total_tokens, whole.usage.total_tokens)
        self.assertEqual(usage.prompt_tokens_details.cached_tokens, usage.prompt_tokens - 1)

    def test_limits_and_stop_strings_end_a_reply(self) -> None:
        self.assertEqual(self.ask(max_tokens=2).choices[0].finish_reason, "length")
        self.assertEqual(self.ask(stop=[" of"]).choices[0].message.content, "The capital")

    def test_callers_at_once_each_get_their_own_reply(self) -> None:
        def capital(country: str) -> str:
            question = [{"role": "user", "content": f"What is the capital of {country}?"}]
            return str(self.ask(messages=question).choices[0].message.content)

        capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo", "Spain": "Madrid"}
        with ThreadPoolExecutor(len(capitals)) as callers:
            for reply, city in zip(callers.map(capital, capitals), capitals.values(), strict=True):
                self.assertIn(city, reply)

    def test_a_pydantic_class_is_the_format(self) -> None:
        options = {"model": self.model, "messages": QUESTION, "response_format": Answer}
        parsed = self.client.chat.completions.parse(**options).choices[0].message.parsed
        self.assertIsInstance(parsed, Answer)

    def test_a_required_call_is_streamed_and_can_be_answered(self) -> None:
        tools = [WEATHER, openai.pydantic_function_tool(Answer)]
        for name in ("weather", "Answer"):
            choice = {"type": "function", "function": {"name": name}}
            options = {"messages": QUESTION, "tools": tools, "tool_choice": choice}
            with self.client.chat.completions.stream(model=self.model, **options) as stream:
                final = stream.get_final_completion().choices[0]
            (call,) = final.message.tool_calls
            self.assertEqual((final.finish_reason, call.function.name), ("tool_calls", name))
            keys = {"weather": ["city"], "Answer": ["place", "is_certain"]}[name]
            self.assertEqual(list(json.loads(call.function.arguments)), keys)
        result = {"role": "tool", "tool_call_id": call.id, "content": "Paris"}
        later = self.ask(messages=[*QUESTION, final.message, result], max_tokens=2)
        self.assertEqual(later.choices[0].message.role, "assistant")

    def test_embeddings_agree_in_both_encodings(self) -> None:
        texts = ["A cat sat", "A kitten sat", "Interest rates rose"]
        default, plain = (
            self.client.embeddings.create(model=self.embedder, input=texts, **options).data
            for options in ({}, {"encoding_format": "float"})
        )
        for decoded, written in zip(default, plain, strict=True):
            pairs = zip(decoded.embedding, written.embedding, strict=True)
            self.assertLess(max(abs(a - b) for a, b in pairs), 1e-7)
        near, far = (
            sum(a * b for a, b in zip(plain[0].embedding, other.embedding, strict=True))
            for other in plain[1:]
        )
        self.assertGreater(near, far + 0.5)

    def test_models_are_listed(self) -> None:
        listed = {model.id for model in self.client.models.list()}
        self.assertEqual(listed, {self.model, self.embedder})
        self.assertEqual(self.client.models.retrieve(self.model).id, self.model)

    def test_errors_become_the_clients_exceptions(self) -> None:
        with self.assertRaises(openai.BadRequestError) as refused:
            self.ask(logit_bias={"1": 5})
        self.assertEqual(refused.exception.param, "logit_bias")
        with self.assertRaises(openai.BadRequestError) as refused:
            self.ask(messages=[{"role": "user", "content": "word " * 9000}], stream=True)
        self.assertEqual(refused.exception.code, "context_length_exceeded")
        with self.assertRaisesRegex(openai.BadRequestError, "no place for tools"):
            self.ask(tools=[WEATHER])
        with self.assertRaises(openai.NotFoundError):
            self.ask(model="other")
        with self.assertRaises(openai.AuthenticationError):
            self.client.with_options(api_key="wrong").models.list()


if __name__ == "__main__":
    unittest.main()
