"""Compare feature modes, first guesses and priors as the paper does, and write the table in LaTeX.

With +experiment=movie it runs on the paper's film reviews. Run it again, and finished trials are reused.
"""

import subprocess
import sys
from pathlib import Path

import pandas as pd

folder = Path("outputs/paper_table")
# Without executor=serial, the trials run on Ray.
overrides = ["+experiment=sample", "+sweep=paper_table", "executor=serial", f"hydra.run.dir={folder}"]
subprocess.run([sys.executable, "-m", "svmsle.run", *overrides], check=True)

summary = pd.read_csv(folder / "summary.csv")
flat, extracting = summary[summary["mode"] == 0].iloc[0], summary[summary["mode"] > 0]
table = 100 * extracting.pivot(index="init", columns=["mode", "prior"], values="test_accuracy")
caption = (
    f"Test accuracy in percent. The flat model has {100 * flat.test_accuracy:.1f}, "
    f"and the tf-idf baseline {100 * flat.baseline_test_accuracy:.1f}."
)
table.to_latex(folder / "table.tex", float_format="%.1f", caption=caption)
print(table.round(1), caption, f"Wrote {folder / 'table.tex'}", sep="\n")
