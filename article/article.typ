// `make article` answers the quotes from book/results.csv, and passes the figures and tables in `sys.inputs`.
#let title = "IoT Intrusion Detection, Replicated: three studies, their scores and their explanations"
#let author = "the iot-ids-book contributors"
#let accent = rgb("#8c1d18")
#let rows = json(bytes(sys.inputs.rows))
#let totals = json(bytes(sys.inputs.totals))
#let drawn(name, alt) = image(bytes(sys.inputs.at(name)), format: "svg", width: 100%, alt: alt)
#let count(of, verdict) = str(totals.at(of).at(verdict, default: 0))
#let ruled(columns, align: left, head, ..cells) = table(
  columns: columns, align: align, stroke: none, inset: (x: 4pt, y: 3.5pt),
  table.hline(), table.header(..head.map(strong)), table.hline(stroke: 0.4pt), ..cells, table.hline(),
)

#set document(title: title, author: author, date: none, keywords: ("replication", sys.inputs.digest))
#set page(paper: "a4", margin: (x: 3.1cm, y: 2.6cm), footer: context text(8.5pt, fill: luma(90))[
  IoT Intrusion Detection, Replicated #h(1fr) #counter(page).display()
])
#set text(font: "Libertinus Serif", size: 11.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading: set text(fill: accent)
#show heading: set block(above: 1.4em, below: 0.8em)
#show table: set text(9pt)
#show table: set par(justify: false)
#show figure.caption: each => align(left, text(9pt, each))
#show figure.where(kind: table): set figure.caption(position: top)
#set figure(placement: auto)

#text(fill: accent, size: 9pt, tracking: 0.06em)[REPLICATION / NETWORK SECURITY]
#block(below: 0.9em, par(justify: false, text(18pt, weight: "bold", title)))
#author #h(1fr) #text(9pt)[Not peer reviewed · MIT licence]
#line(length: 100%, stroke: 0.5pt + accent)

*Abstract.* We reran three studies that report accuracies near or above 99% for detecting attacks in the flows of
Internet of Things (IoT) networks, on a CPU and with five seeds. We get scores as high, but several of the explanations
fail. One study credits feature selection and PCA for a gain that scaling alone gives. Another's three telling features
seem to belong to a single tree, and one of them is the scanner's own port. The third's sampler saves the training time that it
promises, but we find no significant gain in score. The scores seldom carry over: the Matthews correlation
between attack and alarm falls, on average, from {ours}`second_look:mcc-at-home` on a model's own dataset to
{ours}`second_look:mcc-abroad` on another. Only the second study ran on its own data in full. The first ran on a stand-in,
and the third on our reconstruction of its method, mostly on samples.

= Introduction

A flow meter reduces each conversation on a network to a row of counts, sizes and times. A classifier that is trained on
labelled rows can then raise alarms without reading any message. Papers on this task routinely print accuracies above 99%,
although the field has long been warned that such scores say little about use @sommer2010outside @arp2022dos. We took three
recent papers that between them cover the usual methods, and asked of each whether its numbers come back, whether its
explanation survives a control, and what is left under a harder test. @findings gives the answer at a glance.

*Study 1* @study1 compares a decision tree, a random forest, XGBoost, nearest neighbours and a small convolutional network
on ACI-IoT-2023. It concludes that one tree names attacks best, and that three header features do most of the work.
*Study 2* @study2 trains three networks on RT-IoT2022 alone, after five feature selectors, and after selection and
principal component analysis (PCA). It credits its best score to having fewer features. *Study 3* @study3 proposes CSMCR,
which balances the classes by dropping rows that resemble others, with a hybrid network. It reports better scores than
other samplers, in less time.

#figure(drawn("findings", "Bars of printed and rerun accuracy, all near 100%, beside bars of MCC that fall on new hosts and on another network"), caption: [
  Each paper's best model. Left: its accuracy as printed and as we get it, for study 1 on a stand-in, and for study 3 with
  our reconstruction on RT-IoT2022. Right: attack or normal, by the Matthews correlation (MCC). A dot is one of our
  samples of Bot-IoT, CIC-IDS2017 and IoTID20 or, on another network, one of the six pairs among the last two and
  RT-IoT2022. Bars are their means. The loss on new hosts varies too much to be sure of.
]) <findings>

= Methods

== Data

@data lists what we ran on. We hold RT-IoT2022 in full, so study 2’s numbers can be tested. For study 1 we hold an excerpt
of ACI-IoT-2023 that is too small for a score, and use a sample of the corrected CIC-IDS2017 in its place: office traffic,
measured by the same flow meter. A stand-in can test a paper's statements, but not its numbers. The same goes for study 3,
of whose text we have the results but neither the algorithm nor the architecture. We rebuilt both from their descriptions.

#figure(ruled((1fr, auto, auto, 1fr), align: (left, right, left, left), ([Dataset], [Rows], [Held as], [Used for]),
  [RT-IoT2022 @sharmila2023rtiot], rows.at("RT-IoT2022"), [the full release], [studies 2 and 3; a second stand-in for study 1],
  [CIC-IDS2017, corrected @sharafaldin2018cicids @liu2022errors], rows.at("CIC-IDS2017 (corrected)"), [a sample], [the stand-in for study 1],
  [ACI-IoT-2023 @bastian2023aci], rows.at("ACI-IoT-2023"), [an excerpt], [study 1’s features and labels],
  [N-BaIoT @meidan2018nbaiot], rows.at("N-BaIoT"), [a sample], [study 3],
  [IoTID20 @ullah2020iotid20], rows.at("IoTID20"), [a sample], [study 3],
  [Bot-IoT @koroniotis2019botiot], rows.at("Bot-IoT"), [a sample], [study 3],
), caption: [The data. The samples come from other projects' public repositories, and need not be typical of their releases.]) <data>

== Implementation

We wrote every step anew in Python, on scikit-learn, imbalanced-learn, XGBoost and Keras. Study 2’s selectors follow Weka's,
and are tested against its output. Its TabNet @arik2021tabnet is our own, checked against the package that the authors used.
Rows are split first, and encoders, scalers, selectors and samplers see training rows only. The one exception mirrors
study 3, whose scores imply that it balanced before the split. Where a text leaves a choice open, we list our assumption,
and show the other readings beside it. Each seed draws its own split and its own start for the models.

== Verdicts

A paper prints one run, so we ask whether one more run of ours could have given its number. We compare errors, not
accuracies, since 99.99% and 99.6% are forty times apart. A number _differs_ if it lies outside the 95% prediction interval
of our seeds, and is more than two points or a quarter of the errors from our mean. Otherwise it is _reproduced_ if our mean
is within two points and a factor of two in errors, and _inconclusive_ if not.

A statement, such as "the tree is best", gets a test, which we apply across the 95% interval of its mean. That interval is
widened because the splits overlap. On a stand-in or with a rebuilt method, a statement is at best _supported_. We set
this rule after earlier results of ours were known, and checked it on simulated runs. @verdicts counts its verdicts. With
five seeds the intervals are wide, and many claims stay open.

#let verdicts = ("reproduced", "differs", "supported", "not supported", "inconclusive", "not tested")
#let line-of(label, of) = (label, ..verdicts.map(verdict => count(of, verdict)))
#figure(ruled((1fr,) + (auto,) * 6, align: (left,) + (center,) * 6, ([],) + verdicts,
  ..line-of([Study 1, models], "classifiers model"), ..line-of([Study 1, statements], "classifiers statement"),
  ..line-of([Study 2, models], "selection model"), ..line-of([Study 2, statements], "selection statement"),
  ..line-of([Study 3, models], "balancing model"), ..line-of([Study 3, statements], "balancing statement"),
), caption: [One verdict for each model's score and each statement. Scores on other data, or with a rebuilt method, are not tested.]) <verdicts>

= Results

== Study 1: the broad result holds

On the stand-in, the weakest of five models on two tasks is {ours}`classifiers:all-models-strong` accurate, so the paper's
main message is {verdict}`classifiers:all-models-strong`. We do not find that one tree names attacks best. Its F1 is
{ours}`classifiers:multiclass/f1/Decision tree` against XGBoost's {ours}`classifiers:multiclass/f1/XGBoost`. The claim is
{verdict}`classifiers:tree-best-multiclass` there, and {verdict}`classifiers:tree-best-multiclass.rt-iot2022` on RT-IoT2022.

The paper gives three header features {paper}`classifiers:importance-three` of a forest's importance. On the excerpt of its
own data they hold {ours}`classifiers:own-importance/three/Random forest/As the authors` of a forest's, but
{ours}`classifiers:own-importance/three/Decision tree/As the authors` of a single tree's. Resampling so few flows moves the
latter from {ours}`classifiers:own-resamples/share_low` to {ours}`classifiers:own-resamples/share_high`. What appears to be
the authors' repository also has those values for the tree. One of the three is the source port, and
{ours}`classifiers:own-ports/one_port/Port Scan` of the excerpt's port scans come from one port. It seems to name a run of
the scanner, not scanning.

The paper's tree finds only {paper}`classifiers:table4.udp-flood.recall` of the class UDP Flood, which the authors put down
to its rarity. Attacks that we made as rare keep a median recall of {ours}`classifiers:rarity-explains-failure`. The labels
are a likelier cause. Of the excerpt's twenty "UDP floods", {ours}`classifiers:own-kinds/rows/UDP Flood/The first three` are
name lookups, broadcasts or not UDP at all. Twenty flows cannot prove it.

== Study 2: the best score holds, and its explanation does not

The best model, a small network after Pearson's selection and PCA, is
{verdict}`selection:table7.ann.pearson.accuracy`: we get {ours}`selection:table7/accuracy/ANN/Pearson` against
{paper}`selection:table7.ann.pearson.accuracy`. Of all 33 models, #count("selection model", "reproduced") are reproduced and
#count("selection model", "differs") differ. For five of the former, the deep network after selection, we count standardised
input, a reading that we chose because it fits.

The paper credits selection and PCA with lifting the small network from {paper}`selection:table5.ann.accuracy`. But its PCA seems to come
with scaling, so two things change at once. With all features, merely standardised, the same network scores
{ours}`selection:table5/accuracy/standardised/ANN` (@scaling). On raw features most units all but die: at the end,
{ours}`selection:dying/active/raw/100` of the hundred still fire for one flow in a hundred. What the reduction does buy is
{ours}`selection:time-saved` of the training time.

#figure(drawn("scaling", "Errors of two networks on raw features, on standardised ones, and after selection and PCA"), caption: [
  Study 2’s small (ANN) and deep (DNN) networks on RT-IoT2022. Scaling alone removes nearly all the errors. Whiskers span our seeds.
]) <scaling>

The paper's deep network scores {paper}`selection:table5.dnn.accuracy` on all features, which it takes for too many.
Standardised, ours scores {ours}`selection:dnn-needs-fewer-features` on them. The printed figure is the share of normal
flows. One column of RT-IoT2022 is constant, and standardising by hand divides it by zero; the network then gives every flow
the same answer, and scores {ours}`selection:by-hand/accuracy/All columns|1`. That fits the printed accuracy, though not the
printed precision, and without the authors' code it is no proof.

After one selector the paper's TabNet falls to {paper}`selection:table6.tabnet.cfs.accuracy`, and ours to
{ours}`selection:table6/accuracy/raw/TabNet/CFS|1`. Yet the same weights score
{ours}`selection:table6/accuracy/added step/CFS|1` once the statistics of their normalisation are estimated again. So the
fault may lie there, and not in the features.

== Study 3: the sampler saves time

With our reconstruction, CSMCR saves {ours}`balancing:time-saved|0` of the training time that over-sampling by SMOTE
@chawla2002smote takes. The paper's abstract says {paper}`balancing:time-saved`, and its own table, averaged as ours is,
gives {ours}`balancing:table8-saving/saved|0`. Dropping rows at random saves as much. The claim of a significantly better
score is {verdict}`balancing:significant-over-smote` against SMOTE, and {verdict}`balancing:significant-over-random` against
random under-sampling. The paper's tests rest on a table that we lack; its Table 8 shows no such lead.

The printed scores imply that the test rows were balanced too, which changes what F1 means. @samplers shows test rows that
no sampler touched. On RT-IoT2022, CSMCR has an F1 of {ours}`balancing:after/f1/Hybrid/CSMCR/rt-iot2022|3`, against
{ours}`balancing:after/f1/Hybrid/Random/rt-iot2022|3` for random under-sampling and
{ours}`balancing:after/f1/Hybrid/No balancing/rt-iot2022|3` for no balancing at all. Only on our small sample of IoTID20 does
it lose much, with {ours}`balancing:after/f1/Hybrid/CSMCR/iotid20|2` against
{ours}`balancing:after/f1/Hybrid/No balancing/iotid20|2`. That one sample would decide any mean over the four datasets, so we
give none.

#figure(placement: none, drawn("samplers", "F1 of five ways to balance, on each of four datasets"), caption: [
  Study 3’s hybrid network, as we rebuilt it, on untouched test rows. All but RT-IoT2022 are samples, and each panel has its
  own scale. Whiskers span the seeds.
]) <samplers>

= What the scores mean

These experiments are ours, and no paper's claim rests on them.

*Most test rows are not new.* A flood repeats one flow, and a random split puts its copies on both sides. On RT-IoT2022,
{ours}`second_look:twins-most-test-rows|0` of the test rows have a twin in training, equal in all but the ports.

*Much of the last half per cent is one class.* Without the class ARP poisoning, the tree's errors on RT-IoT2022 fall from
{ours}`second_look:label-errors/errors/rt-iot2022/Decision tree/with` to
{ours}`second_look:label-errors/errors/rt-iot2022/Decision tree/without`. That attack uses no IP packets, so it leaves no flow
of its own, and {ours}`second_look:label-rows/lookups/ARP_poisioning` of the rows with its label are name lookups. A ranking by
the last decimal leans on such labels.

*Alarms depend on that class too.* These datasets are mostly attacks, and real traffic is not @axelsson2000base. If one flow
in a thousand were an attack, {ours}`second_look:label-alarms/real/with` of XGBoost's alarms would be real, or
{ours}`second_look:label-alarms/real/without` without ARP poisoning. The second figure rests on very few false alarms.

*New hosts can cost much.* Where a dataset names its hosts, we tested on some that training never saw. On our sample of
IoTID20 the tree then raises an alarm on {ours}`second_look:split-alarms/fpr/iotid20/host/Decision tree` of the normal flows,
against {ours}`second_look:split-alarms/fpr/iotid20/random/Decision tree` on a random split. On Bot-IoT it loses little, and
the loss varies so widely with the hosts that our claims about it are inconclusive. RT-IoT2022 has neither addresses nor a clock, so it cannot tell.

*Another network costs most.* Studies 1 and 2 leave other datasets as future work. We matched the columns of two flow meters,
checked their units, and trained on each of three datasets to test on the others. The tree's correlation falls from
{ours}`second_look:transfer/mcc/rt-iot2022/from RT-IoT2022/Decision tree` on RT-IoT2022 to
{ours}`second_look:transfer/mcc/cic-ids2017-improved/from RT-IoT2022/Decision tree` on CIC-IDS2017. One pair of the six
carries over, on a flood and scans whose flows have a packet or two. Others report such falls
@cantone2024cross.

*Local labels restore much.* Studies 1 and 2 propose retraining. With 500 labelled flows of the new network and nothing
else, the tree reaches {ours}`second_look:retraining/mcc/cic-ids2017-improved/alone/Decision tree/500 labels` on
CIC-IDS2017. Adding the foreign rows seldom helps. These labels come from the same recording as the test rows, so that is
a best case.

= Limits

Only study 2’s numbers are tested. A claim of study 1 that fails on our stand-ins may still be right about ACI-IoT-2023, and
a claim of study 3 that fails with our reconstruction may be right about the authors' method. "Differs" says that we did not
get a result by following the text, not that the result is wrong. We have not contacted the authors.

The harder tests rest on small samples with few hosts. In a transfer the network, the attacks and the flow meter all change
at once, and we cannot say which costs most. We chose the suspect classes after seeing the models' errors, and cannot prove a
label wrong without the packets. Networks on unscaled features swing by many points between seeds, and between processors.
Nothing here ran on a live network.

= Conclusion

Scores as high as the three papers' are within anyone's reach: ordinary models do separate the classes of one recording. What failed most often
is the step from a score to its cause, and cheap controls guard it. Add one step to a pipeline at a
time. Look at the rows of the class that fails. Leave the test rows as they came. Then test on hosts, or on a network, that
training never saw.

*Reproducing this article.* It belongs to the book _IoT Intrusion Detection, Replicated_, whose notebooks mirror the papers'
tables and figures. Every number of ours above is filled in from the book's `results.csv`. `make reproduce` fetches the same
files and reruns the pages, and `make replicate` runs the studies on the papers' full datasets.

#show bibliography: set text(8.5pt)
#bibliography(bytes(sys.inputs.references), title: "References", style: "ieee")
