"""A system prompt and earlier turns, from a suite's files to every back end and saved run."""

import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import ctg_tasks
from ctg_tasks import results
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.chat_template import _as_hf
from ctg_tasks.harness.roles import FORMS, taking_any_roles
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.training import evaluate_function, reward
from tests import chat_server, vllm_stand_in
from tests.models import SMOL
from tests.scripted import ScriptedLM, evaluate, save_run
from tests.tasks.test_own_suites import write
from tests.tasks.test_spreadsheets import sheet, suite_of

TEMPLATES = Path(find_spec("trl").origin).with_name("chat_templates")
ANSWER = "Your refund is on its way."


def turns(*texts, first="user"):
    roles = ("user", "assistant") if first == "user" else ("assistant", "user")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def system(text):
    return [{"role": "system", "content": text}]


WHOLE = system("Be kind.") + turns("It broke.", "Oh no.", "What now?")
AS_TEXT = "Be kind.\n\nTask: It broke.\nAnswer: Oh no.\n\nTask: What now?\nAnswer:"
AS_CHATML = "".join(f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in WHOLE)
AS_CHATML += "<|im_start|>assistant\n"


def rows_suite(folder, *rows, yaml=""):
    lines = "\n".join(json.dumps({"must": "refund", **row}) for row in rows)
    return write(folder, f"  file: rows.jsonl\n  max_new_tokens: 8\n{yaml}", rows_jsonl=lines)


@pytest.fixture
def suite(tmp_path):
    return rows_suite(tmp_path, {"messages": WHOLE})


def exported_messages(path, **options):
    return [row["messages"] for row in results.export(str(path), **options)]


PARTS = [{"role": "Developer", "content": [{"type": "text", "text": "Be kind."}]}, *WHOLE[1:]]


@pytest.mark.parametrize(
    ("row", "yaml"),
    [
        ({"messages": PARTS}, ""),
        ({"prompt": WHOLE}, ""),
        ({"messages": json.dumps(WHOLE), "prompt": "What now?"}, ""),
        ({"messages": repr(WHOLE[1:3]), "system": "Be kind.", "prompt": "What now?"}, ""),
        ({"messages": WHOLE[1:]}, "  system: Be kind.\n"),
        ({"messages": WHOLE}, "  system: Be rude.\n"),
        ({"prompt": "What now?"}, f"  messages: {json.dumps(WHOLE[:3])}\n"),
        ({"messages": WHOLE[:3]}, "  prompt: What now?\n"),
    ],
)
def test_each_way_to_write_a_conversation_gives_the_same_item(tmp_path, row, yaml):
    (plain,) = suite_of(rows_suite(tmp_path, {"messages": WHOLE})).items
    (item,) = suite_of(path := rows_suite(tmp_path, row, yaml=yaml)).items
    assert (item, item.prompt, exported_messages(path)) == (plain, "What now?", [WHOLE])


def test_a_drawn_rule_can_stand_in_the_system_prompt(tmp_path):
    body = """\
  constraint: {kind: forbidden_words, words: [{each: [cat, dog]}]}
  system: "{rules}"
  messages: [{role: user, content: Tell me about pets.}]
"""
    assert exported_messages(write(tmp_path, body)) == [
        system(f'It must not contain the word "{word}".') + turns("Tell me about pets.")
        for word in ("cat", "dog")
    ]


def test_a_shipped_task_can_be_given_a_system_prompt(tmp_path):
    path = write(tmp_path, "  based_on: ctg_len\n  first: 1\n  system: Be kind.\n")
    prompt = results.export("ctg_len", limit=1)[0]["prompt"]
    assert exported_messages(path) == [system("Be kind.") + turns(prompt)]


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ("User: hello", "is not valid JSON"),
        (WHOLE[1], "must be a list of messages"),
        (["Hello"], 'message 1 of "messages" needs a "role"'),
        ([WHOLE[1], {"role": "asistant", "content": "Hi"}], 'message 2 .* mean "assistant"'),
        ([{"role": "user", "text": "Hi"}], 'needs text as its "content"'),
        ([{"role": "user", "content": " "}], 'needs text as its "content"'),
        ([{"role": "user", "content": [{"type": "image_url"}]}], "Only parts like"),
        ([{"role": "assistant", "tool_calls": [{}]}], "use of a tool"),
        (WHOLE[:3], "has no request to answer"),
    ],
)
def test_a_malformed_conversation_is_refused_with_its_line(tmp_path, messages, problem):
    with pytest.raises(CTGError, match=rf"rows\.jsonl, line 2: .*{problem}"):
        suite_of(rows_suite(tmp_path, {"prompt": "Hi"}, {"messages": messages}))


def test_a_malformed_message_in_the_yaml_is_refused_with_its_line(tmp_path):
    yaml = "  messages:\n    - {role: user, content: Hi}\n    - {role: bot, content: Yes}\n"
    with pytest.raises(CTGError, match=r"ours\.yaml, line 8.*unknown role 'bot'"):
        suite_of(rows_suite(tmp_path, {"prompt": "Hi"}, yaml=yaml))
    with pytest.raises(CTGError, match=r'line 6.*mean "messages"'):
        suite_of(rows_suite(tmp_path, {"prompt": "Hi"}, yaml="  history: []\n"))


def test_history_is_part_of_the_id_and_the_signature(tmp_path):
    rows = [{"messages": turns(first, "Oh no.", "What now?")} for first in ("It broke.", "Late.")]
    assert len({item.id for item in suite_of(rows_suite(tmp_path, *rows)).items}) == 2
    assert len({suite_of(rows_suite(tmp_path, row | {"id": 1})).items_hash for row in rows}) == 2


def test_a_cell_of_a_spreadsheet_holds_messages(tmp_path):
    cell = json.dumps(WHOLE, indent=1).replace('"', '""')
    assert exported_messages(sheet(tmp_path, f'must;Messages\r\nfee;"{cell}"\r\n')) == [WHOLE]


class RecordingRoles(ScriptedLM):
    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return json.dumps(chat_history)


def sent(suite, **options):
    model = RecordingRoles(lambda rule, doc: ANSWER)
    evaluate(model, "ours", include_path=str(suite.parent), **options)
    return model.requests[0]


def test_lm_evals_options(suite):
    plain = sent(suite, system_instruction="Be brief.")
    assert plain.prompt == f"Be brief.\n\n{AS_TEXT}"
    assert "\nTask:" in plain.stop_strings
    options = {"apply_chat_template": True, "system_instruction": "Be brief.", "num_fewshot": 1}
    both = system("Be brief.\n\nBe kind.")
    first, question, answer, *rest = json.loads(sent(suite, **options).prompt)
    assert [first, *rest] == both + WHOLE[1:]
    *context, last = json.loads(sent(suite, **options, fewshot_as_multiturn=False).prompt)
    assert context == both + WHOLE[1:3]
    assert re.search(f"{re.escape(answer['content'])}\n\nTask: What now", last["content"])
    assert (question["role"], answer["role"]) == ("user", "assistant")


def test_hf_vllm_and_a_function_get_the_same_prompt(suite, tiny_model):
    include = {"include_path": str(suite.parent)}
    arguments = {"pretrained": str(tiny_model), "device": "cpu"}
    run = evaluate("hf", "ours", model_args=arguments, **include)
    assert run["samples"]["ours"][0]["arguments"][0][0] == AS_CHATML
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    with vllm_stand_in.stand_in() as vllm:
        evaluate(vllm.VLLM(pretrained=str(tiny_model)), "ours", **include)
    assert tokenizer.decode(vllm.prompts[0]) == AS_CHATML
    prompts = []

    def generate(batch, **_):
        prompts.extend(batch)
        return [ANSWER]

    evaluate_function(generate, str(suite), tokenizer=tokenizer)
    assert prompts == [AS_CHATML]


@pytest.mark.parametrize("options", [{}, {"precision": 0.45}])
def test_a_long_history_behind_a_short_request_does_not_fit(tmp_path, tiny_model, options):
    rows = [{"prompt": f"A request that is longer, number {n}."} for n in range(25)]
    path = rows_suite(tmp_path, *rows, {"id": "long", "messages": turns("Hm " * 99, "Oh.", "So?")})
    options |= {"model_args": {"max_length": 100}, "output": tmp_path / "runs"}
    with pytest.raises(CTGError, match=r"do not fit.*the prompt long"):
        ctg_tasks.run([str(tiny_model)], tasks=str(path), **options)


def test_a_saved_run_keeps_its_conversations_through_rescoring(suite, tmp_path):
    save_run(tmp_path / "run", lambda *_: ANSWER, "ours", include_path=str(tmp_path))
    (run,) = load_runs(results.rescore(tmp_path / "run")).runs
    (sample,) = read_samples(run)
    assert [turn._asdict() for turn in sample.context + sample.messages] == WHOLE
    assert run.figures["sound_score"].value == 1


def test_export_and_score(ctg, tmp_path):
    path = rows_suite(tmp_path, {"id": "a", "prompt": "Hi"}, {"id": "b", "messages": WHOLE})
    for _ in range(2):  # an export may be written over
        assert ctg("export", path, "-o", tmp_path / "prompts.jsonl").status == 0
    rows = list(map(json.loads, (tmp_path / "prompts.jsonl").read_text().splitlines()))
    assert [row["messages"] for row in rows] == [turns("Hi"), WHOLE]
    assert [row["prompt"] for row in rows] == ["Hi", AS_TEXT]

    def score(prompt):
        answers = [row | {"response": ANSWER} for row in (rows[0], rows[1] | {"prompt": prompt})]
        return results.score(str(path), answers)["ours"]["csr"].value

    assert score(AS_TEXT) == score(AS_CHATML) == score("What now?") == 1
    with pytest.raises(CTGError, match="another prompt"):
        score(AS_TEXT.replace("kind", "rude"))
    assert reward([ANSWER], [rows[1]["constraint"]], prompts=[WHOLE]) == [1]
    again = write(tmp_path, "  file: prompts.jsonl\n")
    assert exported_messages(again) == [turns("Hi"), WHOLE]


@pytest.fixture
def server():
    with chat_server.serving() as server:
        yield server


def run_on(server, suite, **options):
    options |= {"base_url": server.url, "output": suite.parent / "runs"}
    return ctg_tasks.run(["model"], tasks=str(suite), **options)


def test_a_server_gets_the_turns_and_retries_follow_them(server, suite):
    server.script = lambda prompt, _: chat_server.completion(
        "We will look into it." if prompt == "What now?" else ANSWER
    )
    run_on(server, suite, retries=1)
    first, *retries = (prompt.conversation for prompt, _ in server.asked)
    assert first == [message["content"] for message in WHOLE]
    assert [retry[:5] for retry in retries] == [[*first, "We will look into it."]] * 2


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (500, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_a_server_that_refuses_a_system_prompt(server, tmp_path, status, message):
    server.script = lambda prompt, _: (
        chat_server.failure(status, message)
        if prompt.conversation[0] == "Be kind."
        else chat_server.completion(ANSWER)
    )
    suite = rows_suite(tmp_path, {"messages": WHOLE}, {"system": "Be kind.", "prompt": "Hi"})
    run_on(server, suite, model_args={"max_retries": 1})
    assert [prompt.conversation for prompt, _ in server.asked[1:]] == [
        ["Be kind.\n\nIt broke.", "Oh no.", "What now?"],
        ["Be kind.\n\nHi"],
    ]


@pytest.mark.parametrize(
    "message", ["The system is overloaded.", "Bad body: {'role': 'system', 'content': 'Be kind.'}"]
)
def test_another_error_leaves_the_system_prompt_as_it_is(server, suite, message):
    server.script = lambda *_: chat_server.failure(400, message)
    with pytest.raises(CTGError, match="answered 400"):
        run_on(server, suite)
    assert {prompt.conversation[0] for prompt, _ in server.asked} == {"Be kind."}


@pytest.fixture(scope="module")
def template_named():
    tokenizer = AutoTokenizer.from_pretrained(SMOL)

    def template(name):
        source = name if "{" in name else (TEMPLATES / f"{name}.jinja").read_text("utf-8")
        return taking_any_roles(_as_hf(tokenizer, {"chat_template": source}).apply_chat_template)

    return template


AWKWARD = [
    *system("Be kind."),
    *turns("How can I help?", "It broke.", first="assistant"),
    *turns("Badly.", "Oh no."),
    *system("Offer a refund."),
    *turns("What now?"),
]


@pytest.mark.parametrize(
    "name", ["gemma", "gemma3", "cohere", "llama3_1", "qwen3_5_think", "gptoss", "mistral_nemo"]
)
def test_real_templates_lose_no_turn(template_named, name):
    for messages in (WHOLE, AWKWARD):
        prompt = template_named(name)(messages)
        assert [prompt.count(message["content"]) for message in messages] == [1] * len(messages)


def test_a_template_that_drops_turns_in_silence(template_named):
    drops_system = "{% for m in messages if m.role != 'system' %}[{{ m.content }}]{% endfor %}"
    assert template_named(drops_system)(WHOLE) == "[Be kind.\n\nIt broke.][Oh no.][What now?]"
    with pytest.raises(CTGError, match="leaves out some of its turns"):
        template_named("{{ messages[-1].content }}")(WHOLE)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["system", "user", "assistant"]), max_size=7))
def test_the_plainest_form_alternates_and_keeps_every_text_in_order(roles):
    messages = [{"role": role, "content": str(n)} for n, role in enumerate([*roles, "user"])]
    plain = FORMS[-1].rewrite(messages)
    assert [m["role"] for m in plain] == ["user", "assistant"] * (len(plain) // 2) + ["user"]
    assert re.findall(r"\d", json.dumps(plain)) == [m["content"] for m in messages]
