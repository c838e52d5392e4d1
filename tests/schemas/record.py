"""Records testdata/schemas with Confluent's Python serializers and a real broker.

    pip install 'confluent-kafka[avro,protobuf,json,schemaregistry]' grpcio-tools
    python tests/schemas/record.py localhost:9092

Then stop the broker, and copy the partitions and meta.properties to testdata/schemas/data. The
expected values are what Confluent's deserializers and kcat read back. No registry runs: the client's
mock gives out the ids, and this script writes `_schemas` in the registry's storage format.
"""

import base64, datetime, decimal, hashlib, json, pathlib, subprocess, sys, tempfile, uuid

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import (
    Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer, record_subject_name_strategy)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.json_format import MessageToDict

BROKER = sys.argv[1]
OUT = pathlib.Path(__file__).parents[2] / "testdata/schemas"
FILES = OUT / "files"
START_MS = 1_798_000_000_000
IN_HEADER = {"schema.id.serializer": header_schema_id_serializer}

generated = tempfile.mkdtemp()
subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={generated}",
                "invoice.proto", "shop/party.proto"], cwd=FILES, check=True)
subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports",
                "--descriptor_set_out=invoice.desc", "invoice.proto"], cwd=FILES, check=True)
sys.path.insert(0, generated)
import invoice_pb2

registry = SchemaRegistryClient.new_client({"url": "mock://"})
stored = []


def store(registered, store=registry._store.set):
    """Gives a schema the GUID that a real registry would, and keeps its `_schemas` value."""
    schema, digest = registered.schema, hashlib.md5()
    text = schema.schema_str
    if registered.subject == "shop.Invoice":  # A registry turns descriptors into source text.
        text = (FILES / "invoice.proto").read_text()
    digest.update(text.encode())
    for it in schema.references or []:
        digest.update(it.name.encode() + it.subject.encode() + it.version.to_bytes(4, "big"))
    fields = {name: getattr(registered, name) for name in ("schema_id", "schema", "subject", "version")}
    registered = store(type(registered)(guid=str(uuid.UUID(bytes=digest.digest())), **fields))
    value = {"subject": registered.subject, "version": registered.version, "id": registered.schema_id}
    if schema.schema_type != "AVRO":
        value["schemaType"] = schema.schema_type
    if schema.references:
        value["references"] = [it.to_dict() for it in schema.references]
    stored.append({**value, "schema": text, "deleted": False})
    return registered


registry._store.set = store
compacted = {"cleanup.policy": "compact"}
topics = {"_schemas": compacted, "members": compacted, "orders": {}, "invoices": {}, "events": {}}
admin = AdminClient({"bootstrap.servers": BROKER})
for created in admin.create_topics([NewTopic(name, 1, 1, config={"retention.ms": "-1", **config})
                                    for name, config in topics.items()]).values():
    created.result()
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
producers = [Producer({"bootstrap.servers": BROKER, "compression.type": codec}) for codec in CODECS]
expected = {name: [] for name in topics}


def plain(value):
    """What the deserializers return, in the JSON forms that man/find-a-record.md describes."""
    if isinstance(value, datetime.datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    return MessageToDict(value, always_print_fields_with_no_presence=True,
                         preserving_proto_field_name=True, unquote_int64_if_possible=True)


def send(topic, key, value, headers=()):
    """`key` and `value` are bytes, None, or (object, serializer, deserializer)."""
    headers, wire, line = list(headers), [], {}
    for name, field, given in [("key", MessageField.KEY, key), ("data", MessageField.VALUE, value)]:
        context = SerializationContext(topic, field, headers)
        wire.append(given[1](given[0], context) if isinstance(given, tuple) else given)
        line[name] = given[2](wire[-1], context) if isinstance(given, tuple) else None
    offset = len(expected[topic])
    producer = producers[offset % len(producers)]
    producer.produce(topic, wire[1], wire[0], headers=headers, timestamp=START_MS + offset * 3_600_000)
    producer.flush()
    expected[topic].append(json.dumps(line, default=plain, ensure_ascii=False))


def avro(schema, conf=None):
    return AvroSerializer(registry, schema, conf=conf), AvroDeserializer(registry)


registry.register_schema("address", Schema((FILES / "address.avsc").read_text(), "AVRO"))
order = Schema((FILES / "order.avsc").read_text(), "AVRO", [SchemaReference("shop.Address", "address", 1)])
for number in range(10):
    send("orders", f"order-{4705 + number}".encode(), ({
        "id": 4705 + number,
        "customer": ["Zoë", "鍵 \"quoted\"", "plain"][number % 3],
        "status": ["PLACED", "SHIPPED"][number % 2],
        "note": [None, "leave at the door " * 10, 7][number % 3],
        "total": decimal.Decimal(1999 * number - 2004) / 100,
        "placed_at": datetime.datetime(2026, 3, 2, 9, 41, number, 123000, datetime.timezone.utc),
        "due": datetime.date(1969, 12, 25) + datetime.timedelta(days=3000 * number),
        "slot": datetime.time(8, 30, number, 123456),
        "trace": uuid.UUID(int=number),
        "weight": number / 10,
        "signature": bytes([255, number]),
        "ship_to": {"city": "Ghent", "zip": None} if number % 2 else None,
        "labels": {"b": "2", "a": "1", "c": "3"},
        "lines": [{"sku": f"sku-{line}", "price": decimal.Decimal("0.050"), "discount": decimal.Decimal("-1.5")}
                  for line in range(number % 3)],
    }, *avro(order, IN_HEADER if number == 9 else None)),
        [("source", ["web", "app"][number % 2].encode()), ("retry", None)])

by_record = {"subject.name.strategy": record_subject_name_strategy}
invoice = invoice_pb2.Invoice(invoice_id=2**40, buyer={"name": "Zoë"}, state="PAID", taxes={"vat": 21, "eco": 0},
                              issued_at={"seconds": 1772444467, "nanos": 5_000_000}, tags=["x", "y"], memo="")
refund = invoice_pb2.Credit.Refund(cents=-250, account="BE71")
for message, conf in [(invoice, {}), (invoice_pb2.Invoice(), {}), (invoice_pb2.Credit(refund=refund), {}),
                      (refund, {}), (refund, IN_HEADER), (invoice, IN_HEADER)]:
    conf = {**conf, **(by_record if message is invoice else {})}
    send("invoices", None, (message, ProtobufSerializer(type(message), registry, conf),
                            ProtobufDeserializer(type(message), by_record, registry)))

event = json.dumps({"title": "Event", "type": "object", "properties": {"kind": {"type": "string"}}})
for conf in [None, IN_HEADER]:
    send("events", b"login", ({"kind": "Zoë\nlogged in", "tries": [1, 2.5]},
                              JSONSerializer(event, registry, conf=conf), JSONDeserializer(event, None, registry)))
send("events", b"raw", (b"\xff\x00", *avro('"bytes"')))
send("events", b"plain", b"not serialized")
send("events", b"", b"")
send("events", None, None)

# member-1 and member-10 stay. member-9 gets a tombstone. member-5 gets one under a newer key schema,
# so its bytes differ from those of the key that it was meant to erase.
def member_key(*fields):
    return avro(json.dumps({"type": "record", "name": "MemberKey", "fields": [{"name": "id", "type": "string"}, *fields]}))


old_key, new_key = member_key(), member_key({"name": "region", "type": ["null", "string"], "default": None})
for number in [1, 5, 9, 10, 90]:
    send("members", ({"id": f"member-{number}"}, *old_key), (f"secret name {number}", *avro('"string"')))
send("members", ({"id": "member-9"}, *old_key), None)
send("members", ({"id": "member-5"}, *new_key), None)
send("members", ({"id": "member-7"}, *old_key), None)

# The registry's own records: every schema, then a soft and a permanent deletion of the orders' subject.
def registry_record(key, value):
    compact = lambda it: it and json.dumps(it, separators=(",", ":")).encode()
    send("_schemas", compact(key), compact(value))


schema_key = lambda it: {"keytype": "SCHEMA", "subject": it["subject"], "version": it["version"], "magic": 1}
registry_record({"keytype": "NOOP", "magic": 0}, None)
registry_record({"keytype": "CONFIG", "subject": None, "magic": 0}, {"compatibilityLevel": "NONE"})
for value in stored:
    registry_record(schema_key(value), value)
deleted = next(it for it in stored if it["subject"] == "orders-value")
registry_record(schema_key(deleted), {**deleted, "deleted": True})
registry_record({"keytype": "DELETE_SUBJECT", "subject": "orders-value", "magic": 0}, {"subject": "orders-value", "version": 1})
registry_record(schema_key(deleted), None)

(FILES / "export.json").write_text(json.dumps(stored, indent=1) + "\n")
(OUT / "expected").mkdir(exist_ok=True)
for topic in ["orders", "invoices", "events", "members"]:
    (OUT / f"expected/{topic}.jsonl").write_text("\n".join(expected[topic]) + "\n")
with open(OUT / "expected/kcat.bin", "wb") as out:
    for topic in ["orders", "events"]:
        subprocess.run(["kcat", "-C", "-q", "-e", "-b", BROKER, "-t", topic, "-f",
                        r"%t [%p] %o %T\t%K:%k %S:%R%s {%h} 100%% \x41\\\n"], stdout=out, check=True)
