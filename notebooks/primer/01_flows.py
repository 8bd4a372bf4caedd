# %% [markdown]
# # Flows and attacks
#
# Every model in this book reads a table in which a row is a *flow*: the summary of one conversation between
# two machines. On this page you will build a flow from its packets, and learn how the common attacks show in
# one. You need a little pandas, and nothing about networks. [The primer's first page](index) explains `run`
# and the book's other helpers.

# %% tags=["parameters"]
profile = "quick"  # "quick" or "paper"
seeds = [0]  # the first seeds the simulator
dataset = "auto"  # a dataset's name, or the path of your own flows
label = ""  # the label column of your own flows
normal = ""  # their normal class
max_rows = 0  # take a seeded sample of this many rows; 0 leaves it to the profile
drop = []  # columns to leave out
keep = []  # columns to keep against the reader's advice

# %% tags=["imports"]
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from sklearn.tree import DecisionTreeClassifier

from ids_lib import simulate_flows
from ids_lib.page import Run, colours, draw_diagram, require, show_figure, show_table

# %% [markdown]
# ## Packets
#
# Machines talk in *packets*, usually of at most 1,500 bytes. A packet has a *payload*, the message, and a
# *header*, which is like an envelope. The header names the sending and the receiving machine by *address*,
# and the program on each by *port*, a number up to 65,535. A server listens on a known port, such as 80 for
# the web, 22 for remote login (SSH) or 1883 for sensor messages (MQTT). A client takes any free one.
#
# The header also names the *protocol*. UDP just sends. TCP first opens a connection, and marks its packets
# with *flags*: SYN to open, ACK to acknowledge, FIN to close, RST to refuse or break off. Here is an invented
# conversation, in which a sensor reports one reading. *Forward* is the direction of the first packet, and
# payloads are in bytes.

# %%
packets = pd.DataFrame(
    [
        (0.000, "forward", "SYN", 0, "May I connect?"),
        (0.012, "backward", "SYN ACK", 0, "You may."),
        (0.013, "forward", "ACK", 0, "Connected."),
        (0.020, "forward", "ACK", 48, "It is 21 degrees."),
        (0.034, "backward", "ACK", 4, "Noted."),
        (0.040, "forward", "FIN ACK", 0, "I have finished."),
        (0.052, "backward", "FIN ACK", 0, "So have I."),
        (0.053, "forward", "ACK", 0, "Goodbye."),
    ],
    columns=["seconds", "direction", "flags", "payload", "meaning"],
)
show_table(packets, "An invented conversation.", digits=3, index=False)

# %% [markdown]
# The first three packets are TCP's *handshake*. Several attacks are abuses of it.
#
# ## From packets to a flow
#
# A *flow meter*, such as Zeek or CICFlowMeter, groups the packets that share two addresses, two ports and a
# protocol, and reduces each group to counts, sizes and times. Ours takes a few lines.


# %%
def to_flow(packets):
    forward = packets["direction"] == "forward"
    return {
        "duration": packets["seconds"].max() - packets["seconds"].min(),
        "fwd_packets": forward.sum(),
        "bwd_packets": (~forward).sum(),
        "fwd_bytes": packets.loc[forward, "payload"].sum(),
        "iat_mean": packets["seconds"].diff().mean(),
        "syn_flags": packets["flags"].str.contains("SYN").sum(),
        "rst_flags": packets["flags"].str.contains("RST").sum(),
    }


show_table(pd.DataFrame([to_flow(packets)]), "One flow.", digits=3, index=False)

# %% [markdown]
# Each column is a *feature*; "iat" is the inter-arrival time, the gap between packets. Real meters compute
# dozens more in the same way. The meaning of the message is gone, which is why flows are cheap to keep and
# still work when the payload is encrypted. It is also why an attack that lies only in the content of a
# message is hard to see in a flow.
#
# A dataset adds a *label*. Its makers run attacks in a laboratory, and label each flow by which machine sent
# it and when.

# %% tags=["hide-input"]
stages = ["Packets", "Flow meter", "Features", "Classifier", "Alarm?"]
figure, ax = plt.subplots(figsize=(7.5, 1.1))
draw_diagram({stage: (place, 0) for place, stage in enumerate(stages)}, [stages], ax)
show_figure(
    figure,
    "A flow-based detector. This book starts at the features.",
    alt="Five boxes in a row: packets, flow meter, features, classifier, alarm.",
)

# %% [markdown]
# ## What attacks look like
#
# | Attack | What it does | Its trace in a flow |
# |---|---|---|
# | Port scan | tries many ports, to learn which programs listen | a few packets, often refused with RST |
# | SYN flood | starts handshakes and never ends them, to fill the server's memory | SYN flags, few replies |
# | UDP flood | sends more than the link can carry | many fast packets, one way |
# | Slow HTTP (Slowloris) | holds web connections open by sending a trickle | long duration, few bytes |
# | Brute force | guesses passwords | much like a real login, but repeated |
# | ARP poisoning | poses as another machine, to receive its traffic | little: diverted flows look ordinary |
#
# Floods and Slowloris are *denial of service* (DoS), called DDoS when many machines take part. A *botnet*,
# such as Mirai, is a crowd of hijacked devices that scan, guess passwords and flood on command.
#
# The book's simulator invents flows along these lines. The median of each class gives its typical flow.

# %%
run = Run("primer", profile, seeds)
simulated = simulate_flows(seed=run.seeds[0])
columns = ["duration", "fwd_packets", "bwd_packets", "packet_size_mean", "syn_flags"]
medians = simulated.features[columns].groupby(simulated.classes.rename("Class")).median()
show_table(medians, "Medians of simulated flows, in seconds and bytes.")

# %% [markdown]
# The floods get back far fewer packets than they send, and slow HTTP lasts far longer than anything else. A median
# hides the spread, though, so we also draw single flows.

# %% tags=["hide-input"]
points = simulated.features.assign(Class=simulated.classes).groupby("Class").head(150)
figure, ax = plt.subplots()
where = {"x": "duration", "y": "packet_size_mean", "hue": "Class", "style": "Class"}
palette = colours(["Normal", *medians.index]) | {"Brute force": "black"}
sns.scatterplot(points, **where, palette=palette, s=22, ax=ax)
ax.set(xscale="log", yscale="log", xlabel="Duration (s)", ylabel="Mean packet size (bytes)")
sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), frameon=False)
show_figure(
    figure,
    "Simulated flows, up to 150 of each class, on logarithmic axes.",
    alt="A scatter plot of simulated flows by duration and packet size, in overlapping clouds by class.",
)

# %% [markdown]
# The classes form clouds that overlap. A classifier draws borders between them, in all the features at once,
# and its errors lie where the clouds meet. Brute force sits inside normal traffic: one guess at a password
# looks like one login, and what gives it away, the repetition, is not in a single flow.
#
# ## The dataset at hand
#
# Now the dataset named in the box at the top. Its classes named NMAP are scans.

# %%
flows = run.load(
    dataset, label=label, normal=normal, max_rows=max_rows, drop=drop, keep=keep
)
counts = flows.classes.value_counts().to_frame("rows")
sizes = run.record("classes", flows, lambda _: counts.assign(share=counts / counts.sum()))
run.show(sizes, ["rows", "share"], f"The classes of {flows.title}.", variant="Class")

# %% [markdown]
# In RT-IoT2022 one flood is {ours}`classes/share/DOS_SYN_Hping|0` of the flows, normal traffic is
# {ours}`classes/share/Normal|0`, and the rarest attack has {ours}`classes/rows/NMAP_FIN_SCAN` rows.
# Those shares describe a recording, not a network in daily use. A flood makes thousands of flows a second
# while a sensor may make one a minute, so the size of a class mostly says how fast and how long its tool ran.
# [The next page](02_accuracy) shows what that does to a score.
#
# Meters name their columns differently, so we let the data choose what to show: the four numeric features,
# ports aside, that a small classifier finds most useful.

# %%
numbers = flows.features.drop(columns=list(flows.ports)).select_dtypes("number")
require(len(numbers.columns), "These flows have no numeric feature to take medians of.")
numbers = numbers.where(numbers.abs() < 1e30)
tree = DecisionTreeClassifier(max_leaf_nodes=16, class_weight="balanced", random_state=0)
tree.fit(numbers, flows.classes)
telling = pd.Series(tree.feature_importances_, numbers.columns).nlargest(4).index
typical = numbers[telling].groupby(flows.classes.rename("Class")).median()
show_table(typical, "Each class's medians, in the dataset's own units.")

# %% [markdown]
# Some classes have a value to themselves. A tool builds all its packets alike, so such a value can be the mark
# of the tool rather than of the attack.
#
# ## Exercises
#
# ```{exercise}
# :label: primer-flows-scan
#
# A scanner sends a SYN to a closed port, and the machine refuses it. Write down the packets and turn them
# into a flow. Could an innocent program make the same flow?
# ```

# %% [markdown]
# ```{solution-start} primer-flows-scan
# :class: dropdown
# ```
#
# It could: a sensor whose server is not running gets the same refusal. Only the number of such flows, to
# different ports, tells a scan from a mishap.

# %%
probe = pd.DataFrame(
    [(0.000, "forward", "SYN", 0), (0.001, "backward", "RST ACK", 0)],
    columns=["seconds", "direction", "flags", "payload"],
)
show_table(pd.DataFrame([to_flow(probe)]), "An invented probe.", digits=3, index=False)

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-flows-rule
#
# Write a detector by hand: raise an alarm when fewer than half of a flow's forward packets get a reply. Which
# simulated attacks does it catch, and which does it miss?
# ```

# %% [markdown]
# ```{solution-start} primer-flows-rule
# :class: dropdown
# ```
#
# It catches the floods, which do not wait for answers, but under half of the port scans. It mostly misses the
# attacks that hold a proper conversation. Each of those needs another rule. A decision tree is a set of such
# rules, with thresholds learnt from data.

# %%
alarm = simulated.features["bwd_packets"] < 0.5 * simulated.features["fwd_packets"]
raised = 100 * alarm.groupby(simulated.classes.rename("Class")).mean()
show_table(raised.to_frame("Alarms (%)"), "Simulated flows on which the rule fires.")

# %% [markdown]
# ```{check} The attacks on which the rule fires for over half of the flows, as a list of names
# list(raised.index[raised > 50])
# ```
#
# ```{solution-end}
# ```
