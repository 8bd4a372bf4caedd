# %% [markdown]
# # Which features matter?
#
# Section 3.5 of the paper finds that three features hold 79.65% of a random forest's importance: the count of
# RST (reset) flags, the length of the forward headers, and the source port. Its advice on deployment
# rests on that.
#
# On this page you will compute the same measure, see why the paper's figure looks like a single tree's, and
# check it against a second measure. You need [the multi-class results](06_multiclass).

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
seeds = [0]  # each gives one split and one start for the models
min_class_rows = 100  # classes with fewer rows are removed
sample_rows = 500000  # larger data is cut to a stratified sample of this size
feature_set = "text"  # "text" leaves the addresses out; "repository" keeps them
permutation_rows = 2000  # validation rows on which permutation importance is measured

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from ids_lib import FlowEncoder
from ids_lib.page import (
    Run,
    colours,
    in_percent,
    listing,
    over_seeds,
    say,
    show_figure,
    show_table,
)
from ids_lib.studies.classifiers import header_features, prepare, split_tasks, thin

run = Run("classifiers", globals())
loaded = run.load()
flows = prepare(loaded, run.class_rows, min_class_rows, sample_rows)  # steps 1 and 4
binary, multiclass = split_tasks(flows, seeds, feature_set)  # steps 2 and 5
say(" ".join(flows.notes))

# %% [markdown]
# ## Gini importance
#
# Each question in a tree makes its training rows purer. A feature's Gini importance is its share of all that
# gain. It comes free with the fit, so we read it from the multi-class forest and tree.

# %%
classifiers = {
    "Random forest": RandomForestClassifier(n_estimators=100, max_depth=20),
    "Decision tree": DecisionTreeClassifier(max_depth=20),
}
models = {
    name: make_pipeline(FlowEncoder(), StandardScaler(), model)
    for name, model in classifiers.items()
}
results = run.fit(models, multiclass)

columns = multiclass[0].features.columns.rename("Feature")
gini = {}  # for each model, a row a seed and a column a feature
for name, each_seed in results.items():
    shares = [result.model[-1].feature_importances_ for result in each_seed]
    gini[name] = 100 * pd.DataFrame(shares, pd.Index(seeds, name="seed"), columns)


# %% tags=["hide-input"]
def draw_top_ten(importances, unit, one_scale=True):
    figure, axes = plt.subplots(1, 2, figsize=(7.5, 3.4), sharex=one_scale)
    for ax, (name, values) in zip(axes, importances.items(), strict=True):
        top = values.mean().nlargest(10)[::-1]
        ax.barh(top.index, top, color=colours([name])[name])
        ax.hlines(top.index, values.min()[top.index], values.max()[top.index], color="0.15")
        ax.set(title=name, xlabel=unit)
    return figure


mean_gini = {name: table.mean() for name, table in gini.items()}
show_figure(
    draw_top_ten(gini, "Gini importance (%)"),
    "The ten most important features of the forest and the tree. A bar is the mean over seeds, a line the range.",
    alt="Two bar charts of the ten features with the highest Gini importance, for the forest and for the tree.",
    mirrors="Figure 15",
)
for name, values in mean_gini.items():
    say(
        f"{name}: the three highest means are those of {listing(values.nlargest(3).index)}, with "
        f"{values.nlargest(3).sum():.1f}% in all."
    )

# %% [markdown]
# Flow features come in families that say nearly the same thing, such as the mean, the maximum and the total
# of packet lengths. A single tree takes the best of a family and has no use for the rest. A forest offers
# each question only a few features, so the credit is spread over the family. Three features with four fifths
# of the credit is what one expects of a tree.
#
# The authors' repository bears this out. Its script reports the importances of whichever multi-class model
# scored best. Its [results
# file](https://github.com/connorgladish/IoTResearch/blob/c72fb8c3d5d058cc990ef877e4fd89c9be1d17c0/Results/aci_comprehensive_results_with_knn.json)
# names the decision tree as that model, and lists 28.34%, 27.62% and 23.69%: the values that the paper gives
# for the forest. We therefore show both models, and use the tree as a control on each verdict.
#
# ## Permutation importance
#
# Gini importance describes the training rows, and favours features with many distinct values, such as a port,
# because they offer more places to cut. A more direct question is how much accuracy is lost on other rows
# when one column is shuffled. We ask it on a sample of the first seed's validation rows.


# %%
def accuracy_lost(result, rows, repeats):
    X, y = result.model[:-1].transform(rows), result.split.labels[rows.index]
    model = result.model[-1]
    shuffled = permutation_importance(model, X, y, n_repeats=repeats, random_state=0)
    return pd.Series(100 * shuffled.importances_mean, rows.columns)


validation = multiclass[0].X_val
rows = validation.sample(min(permutation_rows, len(validation)), random_state=0)
repeats = 1 if run.quick else 3
calls = {name: (each_seed[0], rows, repeats) for name, each_seed in results.items()}
lost = run.compute(accuracy_lost, calls)  # cached, like a fit

# %% tags=["hide-input"]
show_figure(
    draw_top_ten(
        {name: values.to_frame().T for name, values in lost.items()},
        "Accuracy lost (points)",
        one_scale=False,
    ),
    f"Permutation importance on {len(rows):,} validation rows (seed {seeds[0]}). The two scales differ.",
    alt="Two bar charts of the ten features whose shuffling costs most accuracy, for the forest and for the tree.",
)
for name, values in lost.items():
    shared = values.nlargest(10).index.intersection(gini[name].iloc[0].nlargest(10).index)
    say(
        f"{name}, seed {seeds[0]}: shuffling {values.idxmax()} costs most, {values.max():.1f} points. "
        f"The two measures agree on {len(shared)} of their top {min(10, len(columns))}."
        if values.max() > 0
        else f"{name}, seed {seeds[0]}: no single feature costs any accuracy when it is shuffled."
    )

# %% [markdown]
# This measure has its own blind spot. When a model can fall back on a feature's relatives, shuffling that one
# costs little, however useful the family is. Neither measure is a share of *decisions*, as the paper's
# conclusions put it. To learn whether three features are enough, we must [train on them
# alone](10_deployment).
#
# ## The paper's three features

# %% tags=["hide-input"]
header = header_features(flows)
measures = {
    ("Gini (%)", name): over_seeds(table.stack().to_frame("Gini"))["Gini"]
    for name, table in gini.items()
}
measures |= {("Accuracy lost (points)", name): values for name, values in lost.items()}
if header:
    show_table(
        pd.DataFrame(measures).loc[list(header.values())].rename_axis("Feature"),
        f"The paper's top three in our models. Accuracy lost is for seed {seeds[0]}.",
    )
if len(header) < 3:
    say(
        f"These flows have {len(header)} of the paper's three features, so the claims about all three are not tested."
    )

forest, tree = gini["Random forest"], gini["Decision tree"]
numbers = {"rst": ["RST Flag Count"], "header": ["Fwd Header Length"], "port": ["Src Port"]}
numbers["three"] = [name for (name,) in numbers.values()]
for key, names in numbers.items():
    own = [header[name] for name in names if name in header]
    ours, control = (
        table[own].sum(axis=1) if len(own) == len(names) else [] for table in (forest, tree)
    )
    run.claims.number(f"importance-{key}", ours, control=control)


def top_three(table):
    return table.apply(lambda values: values.nlargest(3).sum(), axis=1)


def are_the_papers(table):
    return [
        set(values.nlargest(3).index) == set(header.values())
        for _, values in table.iterrows()
        if len(header) == 3
    ]


run.claims.statement(
    "few-features-dominate",
    "Abstract, 3.5",
    "A few features hold much of the importance (test: the forest's top three hold over half)",
    holds=top_three(forest) > 50,
    control=top_three(tree) > 50,
    ours=f"forest {top_three(forest).mean():.1f}%, tree {top_three(tree).mean():.1f}%",
)
run.claims.statement(
    "header-features-lead",
    "3.5, 5",
    "The top three are the RST count, the forward header length and the source port",
    holds=are_the_papers(forest),
    control=are_the_papers(tree),
    ours=listing(mean_gini["Random forest"].nlargest(3).index),
)
run.claims.show()

# %% [markdown]
# A source port deserves suspicion wherever it ranks high. A client's operating system picks it, so it tends
# to say which machine or tool made a flow, and when, rather than what the flow did. See
# [shortcuts](../second_look/03_shortcuts).
#
# ## Exercises
#
# ```{exercise}
# :label: classifiers-importance-remove
#
# Remove the tree's three most important features and refit it on a few thousand rows. Does accuracy fall by
# anything like their share of the importance?
# ```

# %% [markdown]
# ```{solution-start} classifiers-importance-remove
# :class: dropdown
# ```
#
# Importance says what a model used, not what it needed. Where a feature has relatives, they take over.

# %%
small = thin(multiclass[0], 3000)
top = mean_gini["Decision tree"].nlargest(min(3, len(columns) - 1)).index
splits = {
    "All": [small],
    "Without the top ones": [small.but(features=small.features.drop(columns=top))],
}
scores = in_percent(
    run.fit(dict.fromkeys(splits, models["Decision tree"]), splits).scores("Features")
)
show_table(
    over_seeds(scores, ["accuracy", "macro_f1"]),
    f"A tree on {len(small.train):,} rows, in per cent (seed {small.seed}).",
)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: classifiers-importance-noise
#
# Add a column of random numbers. Where does the tree's Gini importance rank it?
# ```

# %% [markdown]
# ```{solution-start} classifiers-importance-noise
# :class: dropdown
# ```
#
# Noise deserves last place. But a deep tree uses it to separate its last few training rows, so it can outrank
# real features.

# %%
noise = np.random.default_rng(0).random(len(small.features))
noisy = small.but(features=small.features.assign(added_noise=noise))
(result,) = run.fit({"Tree": models["Decision tree"]}, [noisy])["Tree"]
values = pd.Series(result.model[-1].feature_importances_, noisy.features.columns)
beaten = (values < values.iloc[-1]).sum()
say(
    f"With seed {small.seed}, the noise has {values.iloc[-1]:.2%} of the importance, more "
    f"than {beaten} of the {len(columns)} real features."
)

# %% [markdown]
# ```{solution-end}
# ```
