"""Builds each target's first inputs from the test data and from the texts in the tests.

Usage: seeds.py CORPUS. The comment at the top of each target describes its input.
"""

import gzip
import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "testdata"
BROKERS = [DATA / name for name in ["broker-4.4", "killed-4.4", "broker-2.8"]]
MTIME = 1_798_176_000
# A small input runs often, and a mutation of it is likely to matter.
SMALL = 1500


def save(target, choices, content):
    seed = bytes(choices) + content
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def pieces(log):
    """A segment, cut between batches into small parts."""
    start = end = 0
    while end < len(log):
        end += 12 + int.from_bytes(log[end + 8 : end + 12], "big")
        if end - start >= SMALL / 2 or end >= len(log):
            yield log[start:end]
            start = end


def batches():
    for path in DATA.glob("**/*-0/00000000000000000000.log"):
        for piece in list(pieces(path.read_bytes()))[:1]:
            for reader in range(3):
                save("batches", [reader, 0], piece)
            save("batches", [3, 0], piece + bytes([0, 0, 0, 1, 0, 0, 0, 0]) * 2)


def files():
    kinds = {"__cluster_metadata": [0, 5], "__consumer_offsets": [1, 7], "__transaction_state": [2]}
    kinds |= {"__share_group_state": [3], "__remote_log_metadata": [4]}
    for path in (path for path in DATA.glob("**/*") if path.is_file()):
        content, topic = path.read_bytes(), path.parent.name.rpartition("-")[0]
        if path.suffix == ".checkpoint":
            save("internal_topics", [6], content)
        elif path.suffix == ".log":
            for kind in kinds.get(topic, []):
                for piece in [content[: 4 * SMALL], *pieces(content)]:
                    save("internal_topics", [kind], piece)
        elif any(broker in path.parents for broker in BROKERS):
            save("side_files", [path.suffix == ".snapshot"], content[:SMALL])
            save("side_files", [0], f"{path.name}\n{path.parent.name}".encode())


def literals(*patterns):
    """The longer string literals in some Rust files."""
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        source = path.read_text().replace("'\"'", "")
        for raw, plain in re.findall(r'r#"(.*?)"#|"((?:[^"\\]|\\.)*)"', source, re.S):
            plain = re.sub(r"\\\n\s*", "", plain)
            text = raw or plain.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
            if len(text) > 12:
                yield text.encode()


def heads(*patterns):
    return [path.read_bytes()[:SMALL] for pattern in patterns for path in ROOT.glob(pattern)]


def listings():
    pasted = heads("testdata/pastes/*/ls-*", "testdata/pastes/*/log-dirs.txt")
    return pasted + list(literals("tests/cli/listing.rs", "src/source/listing/*.rs"))


def plans():
    settings = "retention.ms=3600000 retention.bytes=9000000 segment.ms=600000 segment.bytes=2000000"
    more = "segment.jitter.ms=5 segment.index.bytes=4096 index.interval.bytes=100"
    compacted = "cleanup.policy=compact max.compaction.lag.ms=9000 min.cleanable.dirty.ratio=0.5"
    for keys in [settings, f"{settings} {more}", f"{compacted} delete.retention.ms=5"]:
        for flags in [
            "rate=2000/s batch-size=1000 partitions=9 replicas=3 brokers=3 skew=2 spike=3",
            "rate=5MiB/s deadline=864000000 keep-at-least=1000 disk=4000000000000",
            "rate=1.5KiB/h live-size=1000000 outage=1000 max-files=1000 max-maps=1000",
        ]:
            yield " ".join([*(f"set={key}" for key in keys.split()), flags]).encode()


def text():
    settings = list(literals("src/settings/read/*.rs", "tests/cli/config.rs"))
    settings += heads("testdata/pastes/[24]*/[cst]*")
    scenarios = heads("testdata/scenarios/*[!d].json", "src/sim/presets/*.yaml", "testdata/*/*.yaml")
    lines = [head.rpartition(b"\n")[0] for head in heads("testdata/dump/records/*")]
    lines += [line for line in literals("tests/cli/write.rs") if line.startswith(b"{")]
    flags = [*literals("src/settings/strict.rs", "src/base/units.rs"), b"1.5GiB\n36h\nretention.ms=1h"]
    by_target = {
        "config": settings,
        "flags": [*flags, *plans()],
        "consumer_groups": literals("src/source/consumer_groups.rs"),
        "pastes": [
            *literals("src/source/output/*.rs", "tests/cli/pastes.rs", "tests/cli/codes/evidence.rs"),
            *heads("testdata/logs/*.log", "testdata/pastes/*/server.log", "testdata/dump/kafka-dump-log/*/*"),
        ],
        "scenario": scenarios + [text for text in literals("tests/cli/simulate.rs") if b":" in text],
        "record_lines": lines,
        "rates": literals("src/commands/plan/rates.rs"),
    }
    for target, texts in by_target.items():
        for content in texts:
            save(target, [], content)


def schemas():
    files = [path for path in DATA.glob("schemas/files/*.*") if path.stem != "order"]
    for path in files:
        for record in [b"\x0aGhent\x02\x089000", b"\x0a\x03Zoe", b"{}"]:
            for frame in [b"", *(bytes([0, 0, 0, 0, schema_id, 0]) for schema_id in range(1, 9))]:
                save("schemas", [], frame + record + b"\n@@\n" + path.read_bytes())
    for flag, value in enumerate([rb"^mem.*\d+\b", rb"%t\t%o:%k=%s%h\n", b"a=b", b'{"id":1}', b"member-9\nb\n"]):
        save("search", [flag], value)


def partitions():
    """Each small partition, as paths and contents, with the files of its log directory."""
    for folder in (path for broker in BROKERS for path in sorted(broker.iterdir()) if path.is_dir()):
        own = sorted(folder.iterdir())
        later = sorted(path.stem for path in own if path.suffix == ".log")[3:]
        members = {f"{folder.name}/{p.name}": p.read_bytes() for p in own if p.stem not in later}
        for path in folder.parent.glob("*-offset-checkpoint"):
            mine = " ".join(folder.name.rsplit("-", 1)) + " "
            lines = [line for line in path.read_text().splitlines(True) if line.startswith(mine)]
            members[path.name] = f"0\n{len(lines)}\n{''.join(lines)}".encode()
        for path in [*folder.parent.glob("meta.properties"), *folder.parent.glob(".kafka_clean*")]:
            members[path.name] = path.read_bytes()
        yield {name: content[: 4 * SMALL] for name, content in members.items()}


def tar(members, form):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo("long-" * 20 * (form != tarfile.USTAR_FORMAT) + "data/" + name)
            member.size, member.mtime = len(content), MTIME
            archive.addfile(member, io.BytesIO(content))
        link = tarfile.TarInfo("data/link-0/00000000000000000000.log")
        link.type, link.linkname = tarfile.LNKTYPE, member.name
        archive.addfile(link)
    return out.getvalue()[: archive.offset]


def sparse_tars():
    """A file with a hole, in each form that GNU tar's PAX headers give it."""
    name = "orders-0/00000000000000000000.index"
    old = {"size": "10485760", "numblocks": "1", "name": name}
    new = {"major": "1", "minor": "0", "realsize": "10485760", "name": name}
    for fields, head in [
        (old | {"offset": "0", "numbytes": "512"}, b""),
        (old | {"map": "0,512"}, b""),
        (new, b"1\n0\n512\n".ljust(512, b"\0")),
    ]:
        member, content = tarfile.TarInfo(name), head + b"\1" * 512
        member.size = len(content)
        member.pax_headers = {f"GNU.sparse.{key}": value for key, value in fields.items()}
        yield member.tobuf(tarfile.PAX_FORMAT) + content + bytes(1024)


def zipped(members, method):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr("data/" + name, content)
    return out.getvalue()


def bundles():
    """The recorded bundle, narrowed to each of its topics."""
    whole = subprocess.check_output(["zstd", "-dc", DATA / "bundles/format-1.klogscan"])
    topics = json.loads(whole)["captures"][0]["brokers"][0]["metadata"]["topics"]
    for index, topic in enumerate(topics):
        bundle = json.loads(whole)
        capture = bundle["captures"][0]
        broker = capture["brokers"][0]
        capture["settings"]["layers"] = capture["settings"]["layers"][index % 8 :][:1]
        broker["metadata"]["topics"] = {topic: broker["metadata"]["topics"][topic]}
        offsets, folder = broker["offsets"], broker["dirs"][0]
        offsets["commits"] = [commit for commit in offsets["commits"] if commit["topic"] == topic]
        folder["partitions"] = [p for p in folder["partitions"] if p["topic"] == topic][:2]
        for partition in folder["partitions"]:
            del partition["segments"][2:-2]
        yield json.dumps(bundle, separators=(",", ":")).encode()


def sent():
    archives = list(sparse_tars())
    forms = [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]
    for index, members in enumerate(list(partitions())[::4]):
        few = dict(list(members.items())[:4])
        archive = tar(few, forms[index % 3])
        archives += [archive, gzip.compress(archive), zipped(few, 8 * (index % 2))]
    for target, inputs in [("archive", archives), ("bundle", bundles()), ("listing", listings())]:
        for index, content in enumerate(inputs):
            for command in [0, index % 17, (index + 8) % 17]:
                save(target, [0, command, index % 4], content)
    for content in listings():
        save("listing", [1, 0, 0], content)


def directory():
    def packed(replica, members):
        return b"".join(f"\n@@{replica}/{name}\n".encode() + members[name] for name in members)

    for index, members in enumerate(partitions()):
        for command in range(index % 5, 27, 5):
            second = packed(2, members) if command in (2, 16) else b""
            save("directory", [0, command, 4 * (index % 3)], packed(1, members) + second)


for build in [batches, files, text, schemas, sent, directory]:
    build()
