from tests.models import SMOL, lm_eval_command, run, saved_responses, saved_results
from tests.scripted import scores


def test_stock_lm_eval_scores_a_real_model_on_the_real_data_from_any_folder(upstream, tmp_path):
    command = lm_eval_command(
        *("--tasks", "ordered_commongen,ctg_structural", "--model", "hf"),
        *("--model_args", f"pretrained={SMOL}", "--limit", 8, "--batch_size", 32),
        *("--gen_kwargs", "max_gen_toks=48", "--output_path", "out", "--log_samples"),
        stock=True,
    )
    table = run(command, tmp_path).stdout
    assert "coverage_with_order" in table
    assert "ctg_structural" in table
    results = saved_results(tmp_path / "out")
    ordered = scores(results, "ordered_commongen")
    assert 0 <= ordered["coverage_with_order"] <= ordered["coverage_without_order"] <= 1
    assert ordered["coverage_without_order"] > 0
    assert 0 < ordered["pbleu"] < 100
    assert ordered["invalid_rate"] < 0.5
    assert scores(results, "ctg_insen")["avg_sentences"] >= 1
    assert any("frisbee" in text for text in saved_responses(tmp_path / "out").values())
