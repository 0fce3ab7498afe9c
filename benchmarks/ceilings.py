"""The estimators on five datasets. Run: python -m benchmarks.ceilings"""

import workbench as wb
from benchmarks.report import publish

VARIANTS = ["baseline", "paper, tuned", "paper, nested", "adaptive, global", "default"]

if __name__ == "__main__":
    rows = []
    for name in ("osie", "eyecrowd", "nus-scene", "figrim", "interiors-search"):
        scores = wb.ioc_variants(wb.load_dataset(name), VARIANTS)
        means = wb.summarize(scores)["mean"].sel(metric="log_likelihood").to_series()
        gains = wb.compare(scores, "baseline").median_gain
        row = {"Dataset": name, "baseline": f"{means['baseline']:.3f}"}
        for variant in VARIANTS[1:]:
            over_uniform, over_bias = gains.sel(variant=variant).values
            row[variant] = f"{means[variant]:.3f} ({over_uniform:+.1%}, {over_bias:+.1%})"
        rows.append(row)
    rows.append({"Dataset": "the paper's four, with DeepGaze MSDB", "paper, tuned": "+5% to +15%"})
    publish("ceilings", rows)
