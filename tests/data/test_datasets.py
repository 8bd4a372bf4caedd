import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ids_lib.data.datasets import ACI_IOT_2023, BOT_IOT, DATASETS, N_BAIOT
from ids_lib.data.reading import read_flows
from ids_lib.errors import InputError


def invented(columns, rows=6, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, len(columns))), columns=list(columns))


def test_the_declarations_load_without_pandas():
    code = "import sys, ids_lib.data.datasets; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", sorted(DATASETS.keys() - {"cic-ids2017-improved", "iotid20"}))
def test_the_class_counts_add_up(name):
    assert sum(DATASETS[name].class_rows.values()) == DATASETS[name].full_rows


@pytest.mark.parametrize(
    "dataset", [each for each in DATASETS.values() if each.labels], ids=lambda each: each.name
)
def test_a_release_is_recognised_whatever_the_case_and_spacing(dataset, save):
    table = invented({*dataset.signature, *dataset.labels, *dataset.give_away, "size"})
    attack = next(name for name in dataset.class_rows if name not in dataset.normal)
    table[dataset.labels[0]] = [dataset.normal[0].upper(), attack] * 3
    flows = read_flows(save(table.rename(columns=lambda name: " " + name.upper().replace(" ", "_"))))
    assert (flows.name, flows.coverage, flows.normal) == (dataset.name, "sample", dataset.normal[:1])
    assert flows.set_aside.shape[1] >= len(dataset.give_away)


def test_only_the_releases_class_counts_are_full(simulate_aci_file, tmp_path, save, monkeypatch):
    simulate_aci_file(tmp_path / "aci.csv", 3000)
    table = pd.read_csv(tmp_path / "aci.csv", engine="pyarrow")
    flows = read_flows(tmp_path / "aci.csv")
    assert (table.shape[1], flows.features.shape, flows.coverage) == (85, (3000, 76), "sample")
    numbers = flows.features.select_dtypes("number")
    np.testing.assert_array_equal(numbers, table[numbers.columns])
    assert np.isinf(numbers).any(axis=None) and numbers.isna().any(axis=None)
    assert flows.set_aside["Idle Max"].min() > 1e15

    small = replace(ACI_IOT_2023, class_rows=table["Label"].value_counts().to_dict(), full_rows=3000)
    monkeypatch.setitem(DATASETS, small.name, small)
    assert read_flows(tmp_path / "aci.csv", max_rows=100).coverage == "full"
    assert read_flows(save(table.replace({"Label": {"OS Scan": "Port Scan"}}))).coverage == "sample"
    own = read_flows(save(table.replace({"Label": {"OS Scan": "Our attack"}})))
    assert (own.coverage, own.name, own.features.shape[1]) == ("own file", "flows.csv", 76)


@pytest.mark.parametrize(
    "names",
    [
        ["Bell/benign_traffic.csv", "Bell/gafgyt_attacks/scan.csv", "Bell/mirai_attacks/scan.csv"],
        ["1.benign.csv", "1.gafgyt.scan.csv", "1.mirai.scan.csv"],
    ],
    ids=["UCI", "Kaggle"],
)
def test_n_baiot_is_labelled_by_file_name(names, save, tmp_path):
    for seed, name in enumerate(names):
        save(invented(N_BAIOT.signature, seed=seed), name)
    save("Feature Name,Description\n", "features.csv")
    flows = read_flows(tmp_path)
    assert list(flows.labels) == ["benign"] * 6 + ["gafgyt.scan"] * 6 + ["mirai.scan"] * 6
    assert (flows.name, list(flows.set_aside)) == ("n-baiot", ["HH_jit_L5_mean"])
    save("Rar!", "Camera/mirai_attacks.rar")
    with pytest.raises(InputError, match="unpack it"):
        read_flows(tmp_path)


def test_a_coarser_label_leaves_the_release_full():
    categories = {
        "Mirai": 415_677,
        "Scan": 75_265,
        "DoS": 59_391,
        "Normal": 40_073,
        "MITM ARP Spoofing": 35_377,
    }
    assert DATASETS["iotid20"].coverage(categories) == "full"
    assert DATASETS["iotid20"].coverage(categories | {"Normal": 40_074, "Scan": 75_264}) == "sample"


def bot_iot_rows():
    return invented(BOT_IOT.headerless).assign(
        pkSeqID=range(1, 7),
        proto="tcp",
        saddr="192.168.100.147",
        sport=["0x0303", "", "-1", "http", "no-service", "80"],
        category=["Normal", "DoS"] * 3,
    )


def test_bot_iot_parts_without_a_header(save, tmp_path):
    http = socket.getservbyname("http") if Path("/etc/services").exists() else np.nan
    rows = bot_iot_rows()
    save(rows[:4].to_csv(index=False, header=False), "UNSW_2018_IoT_Botnet_Dataset_1.csv")
    save(rows[3:].to_csv(index=False, header=False), "UNSW_2018_IoT_Botnet_Dataset_2.csv")
    save(rows[:0], "UNSW_2018_IoT_Botnet_Dataset_Feature_Names.csv")
    flows = read_flows(tmp_path)
    np.testing.assert_array_equal(flows.features["sport"], [771, np.nan, -1, http, np.nan, 80])
    assert "Skipped rows whose pkSeqID was read before: 1." in flows.notes
    assert (flows.name, flows.ports, list(flows.set_aside)) == (
        "bot-iot",
        ("sport", "dport"),
        ["saddr", "daddr", "seq"],
    )


def test_bot_iot_with_semicolons_an_index_and_derived_columns(save):
    rows = bot_iot_rows().drop(columns=list(BOT_IOT.dropped[:6]))
    derived = ["flgs_number", "state_number", "TnBPSrcIP", "N_IN_Conn_P_DstIP", "AR_P_Proto_P_Sport"]
    flows = read_flows(save(rows.join(invented(derived)).to_csv(sep=";")))
    assert list(flows.features)[-5:] == derived
    assert not {"Unnamed: 0", "pkSeqID", "stime", "ltime", "attack", "subcategory"} & set(flows.features)


@pytest.mark.parametrize(
    ("path", "name", "coverage", "shape", "classes"),
    [
        ("data/rt-iot2022", "rt-iot2022", "full", (123_117, 83), 12),
        ("data/cic-ids2017-improved", "cic-ids2017-improved", "sample", (56_277, 79), 16),
        ("data/iotid20", "iotid20", "sample", (4_095, 79), 5),
        ("data/bot-iot", "bot-iot", "sample", (1_952, 12), 4),
        ("formats/aci-iot-2023/test_set_small.csv.gz", "aci-iot-2023", "sample", (255, 76), 12),
        ("formats/bot-iot", "bot-iot", "sample", (142, 21), 2),
        ("formats/n-baiot/scan-sample", "n-baiot", "sample", (1_350, 110), 3),
        ("formats/iotid20", "iotid20", "own file", (6_252, 27), 2),
    ],
)
def test_real_files(path, name, coverage, shape, classes, shared):
    flows = read_flows(shared / path)
    assert (flows.name, flows.coverage, flows.features.shape) == (name, coverage, shape)
    assert flows.labels.nunique() == classes
    assert 0 < flows.is_attack.mean() < 1
