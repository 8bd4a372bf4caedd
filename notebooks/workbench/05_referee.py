# %% [markdown]
# # Referee this result
#
# **Would you accept this study?** It is made up, on simulated flows, with three planted faults: two in the flows and
# one in the method. Find them with [the audit](01_audit) and [the comparison](02_compare). `study` picks another:
#
# ```bash
# ids-book run workbench/05_referee -p study 7 -p save_in capstone
# ```

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"; this page is the same under both
study = 0  # any 45 numbers in a row have different sets of faults
save_in = ""  # a new or empty folder, which gets report.txt and flows.csv
key = False  # show the planted faults, for the lecturer

# %% tags=["imports"]
from pathlib import Path
from runpy import run_path

from ids_lib import InputError, book_root
from ids_lib.page import say, show_table

# %% [markdown]
# ## The submission
#
# A file among the book's sources makes it. That file holds the key, so leave it closed.

# %%
maker = run_path(str(book_root() / "notebooks/workbench/_capstone.py"))
submission = maker["made_up_study"](study)
for paragraph in submission.report:
    say(paragraph)

# %% [markdown]
# Its numbers are real: the models were trained just as it says.

# %%
folder = Path(save_in).expanduser()
if save_in and folder.exists() and (folder.is_file() or any(folder.iterdir())):
    raise InputError(f"{save_in} is not an empty folder. Choose another `save_in`.")
if save_in:
    folder.mkdir(parents=True, exist_ok=True)
    submission.flows.to_csv(folder / "flows.csv", index=False)
    (folder / "report.txt").write_text("\n\n".join(submission.report) + "\n", "utf-8")
say(f"The flows have these columns: {', '.join(submission.flows.columns)}.")

# %% [markdown]
# ## Your task
#
# **1. Read the method.** Could a test row have [shaped the model](../primer/03_leakage), or the choice of it? Had the
# baseline a fair chance?
#
# **2. Audit the flows.** Decide which findings could change the conclusion.
#
# ```bash
# ids-book run workbench/01_audit -p dataset capstone/flows.csv --out audit
# ```
#
# **3. Follow the audit's advice, and audit again.** While one column gives the class away, a tree can pass every
# harder test.
#
# **4. Measure what the tree is worth**, with the `drop` and `split` that the audit asks for. The baseline "Decision
# tree" is the authors' detector, limited to a depth of 20.
#
# ```bash
# ids-book run workbench/02_compare -p dataset capstone/flows.csv -p baselines "Decision tree" --out compare
# ```
#
# **5. Write one courteous page.** Name each fault, the number that reveals it, and what to run instead. End with the
# score that you would expect in another building.
#
# ## The key
#
# `-p key true` names the faults, and tests the authors' very models on new simulated flows that have none.

# %%
if key:
    show_table(submission.key, f"The key to study {study}.")
    show_table(100 * submission.scores, "On simulated flows, in per cent.", digits=1)
else:
    say("The key is not shown.")
