//! `klogscan dump` on Avro, Protobuf and JSON Schema records. Confluent's Python serializers wrote
//! `testdata/schemas`, and its deserializers and kcat gave the expected values.

use std::fs;
use std::path::{Path, PathBuf};

use klogscan::fixture::{LogDir, Partition, Record};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::dump::{dump, offsets, records};
use crate::support::{copy_of, recorded, testdata};

fn recorded_partition(topic: &str) -> PathBuf {
    testdata(&format!("schemas/data/{topic}-0"))
}

fn schema_flags(files: &[&str]) -> String {
    let flag = |file| format!("--schema {} ", testdata(&format!("schemas/{file}")).display());
    files.iter().map(flag).collect()
}

#[track_caller]
fn assert_decoded(path: &Path, flags: &str, topic: &str) {
    let content =
        |line: &Value| json!({"key": line["decoded"]["key"], "data": line["decoded"]["data"]});
    let decoded: Vec<Value> = records(path, flags).iter().map(content).collect();
    assert_eq!(decoded, recorded(&format!("schemas/expected/{topic}.jsonl")), "{flags}");
}

fn framed(id: u32, body: &[u8]) -> Vec<u8> {
    [&[0][..], &id.to_be_bytes(), body].concat()
}

/// The `decoded` field of each value in the topic `t`, beside a `_schemas` with these values.
fn decode(schemas: &[Value], values: &[Vec<u8>]) -> Vec<Value> {
    let out = tempdir().unwrap();
    let schemas = schemas.iter().map(|it| Record::new(1).value(it.to_string()));
    LogDir::new()
        .partition(Partition::new("_schemas", 0).batch(schemas))
        .partition(Partition::new("t", 0).batch(values.iter().map(|it| Record::new(1).value(it))))
        .write(out.path())
        .unwrap();
    records(out.path().join("t-0"), "").iter_mut().map(|line| line["decoded"].take()).collect()
}

#[track_caller]
fn assert_undecoded(decoded: &Value, reason: &str) {
    assert!(decoded["undecoded"].as_str().is_some_and(|it| it.contains(reason)), "{decoded}");
}

#[test]
fn records_are_what_confluents_deserializers_read() {
    for topic in ["orders", "invoices", "events", "members"] {
        assert_decoded(&recorded_partition(topic), "", topic);
    }
    let kind = |topic, offset: usize| {
        let decoded = &records(recorded_partition(topic), "")[offset]["decoded"];
        json!([decoded["type"], decoded["schema_id"]])
    };
    // The ids are those of files/export.json. Offset 9 names its schema by a GUID in a header.
    assert_eq!([kind("orders", 0), kind("orders", 9)], [json!(["avro", 2]), json!(["avro", 2])]);
    assert_eq!(kind("invoices", 0), json!(["protobuf", 4]));
    assert_eq!(kind("events", 0), json!(["json", 6]));
    dump(recorded_partition("members"), "").says(r#"key: {"id":"member-9"} value: (null)"#);
}

#[test]
fn decoding_only_adds_a_field() {
    let orders = recorded_partition("orders");
    let mut lines = records(&orders, "");
    lines.iter_mut().for_each(|line| drop(line.as_object_mut().unwrap().remove("decoded")));
    assert_eq!(lines, records(&orders, "--no-decode"));
    for flag in ["--raw", "--print-data-log"] {
        assert!(!dump(&orders, flag).exits(0).stdout.contains("placed_at"));
    }
}

#[test]
fn schemas_are_found_in_an_archive_and_beside_a_segment() {
    let out = tempdir().unwrap();
    let archive = out.path().join("broker.tar");
    let mut tar = tar::Builder::new(fs::File::create(&archive).unwrap());
    tar.append_dir_all("data", testdata("schemas/data")).unwrap();
    tar.finish().unwrap();
    assert_decoded(&archive, "--topic orders", "orders");
    assert_decoded(&recorded_partition("orders").join(crate::dump::FIRST_LOG), "", "orders");
}

#[test]
fn schemas_come_from_files_in_every_form() {
    let out = tempdir().unwrap();
    for (topic, files) in [
        ("orders", &["files/order.avsc", "files/address.avsc"][..]),
        ("orders", &["files/export.json"]),
        ("invoices", &["files/invoice.proto"]),
        ("invoices", &["files/invoice.desc"]),
        ("invoices", &["data/_schemas-0"]),
        ("members", &["data"]),
    ] {
        let alone = copy_of(&format!("schemas/data/{topic}-0"), out.path());
        assert_decoded(&alone, &schema_flags(files), topic);
    }
    let alone = out.path().join("orders-0");
    dump(&alone, "").exits(0).says("schema 2 is unknown").says("--schema");
    dump(&alone, &schema_flags(&["files/order.avsc"])).exits(2).says("shop.Address");
    dump(&alone, &schema_flags(&["expected/kcat.bin"])).exits(2).says("holds no schemas");
}

#[test]
fn a_schema_file_decodes_values_that_were_written_without_a_registry() {
    let out = tempdir().unwrap();
    let values: [&[u8]; 2] = [b"\x0aGhent\x02\x089000", b"\x0a\x03Zoe"];
    let batch = values.map(|value| Record::new(1).key("plain").value(value));
    let dir = Partition::new("t", 0).batch(batch).write(out.path()).unwrap();
    let lines = records(&dir, &schema_flags(&["files/address.avsc", "files/shop/party.proto"]));
    let address = json!({"city": "Ghent", "zip": "9000"});
    assert_eq!(
        lines[0]["decoded"],
        json!({"type": "avro", "schema_id": null, "key": null, "data": address})
    );
    assert_eq!(lines[1]["decoded"]["data"], json!({"name": "Zoe"}));
}

#[test]
fn a_record_that_cannot_be_decoded_has_a_reason_and_the_dump_goes_on() {
    let schemas = [
        json!({"id": 1, "schema": r#""string""#}),
        json!({"id": 2, "schema": "{not json"}),
        json!({"id": 3, "schema": "a.B", "references": [{"name": "a.B", "subject": "gone", "version": 1}]}),
        json!({"id": 4, "schemaType": "PROTOBUF", "schema": "syntax = \"proto3\"; message A {}"}),
        json!({"id": 5, "schemaType": "JSON", "schema": "{}"}),
    ];
    let cases = [
        (framed(99, b"\x02a"), "schema 99 is unknown"),
        (framed(1, b"\x08a"), "do not fit"),
        (framed(1, b"\x02ab"), "more bytes follow"),
        (framed(2, b""), "cannot be used"),
        (framed(3, b""), "subject gone"),
        (framed(4, b"\x02\x06"), "name no message type"),
        (framed(5, b"{"), "do not fit"),
    ];
    let values: Vec<_> =
        cases.iter().map(|(value, _)| value.clone()).chain([framed(1, b"\x02a")]).collect();
    let decoded = decode(&schemas, &values);
    cases.iter().zip(&decoded).for_each(|((_, reason), decoded)| assert_undecoded(decoded, reason));
    assert_eq!(decoded[cases.len()]["data"], "a");
}

#[test]
fn schemas_that_only_a_registry_accepts_are_read() {
    let avro = json!({"type": "record", "name": "Value", "namespace": "db-1.2024", "fields": [
        {"name": "order-id", "type": {"type": "string", "logicalType": "uuid"}, "default": null},
        {"name": "ratio", "type": "float", "default": "none"},
    ]});
    let proto = r#"syntax = "proto3";
        import "confluent/meta.proto";
        import "confluent/type/decimal.proto";
        import "google/type/date.proto";
        message Row {
          confluent.type.Decimal price = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "2"}]}];
          google.type.Date day = 2;
        }"#;
    let schemas = [
        json!({"id": 1, "schema": avro.to_string()}),
        json!({"id": 2, "schemaType": "PROTOBUF", "schema": proto}),
    ];
    let row = b"\0\x0a\x06\x0a\x02\x04\xd2\x18\x02\x12\x02\x10\x03\x48\x01";
    let decoded = decode(&schemas, &[framed(1, b"\x02x\xcd\xcc\xcc\x3d"), framed(2, row)]);
    assert_eq!(decoded[0]["data"], json!({"order-id": "x", "ratio": 0.1}));
    let day = json!({"year": 0, "month": 3, "day": 0});
    assert_eq!(decoded[1]["data"], json!({"price": "12.34", "day": day, "(unknown fields)": [9]}));
}

#[test]
fn an_id_that_contexts_share_goes_by_the_topics_subject_and_is_never_guessed() {
    let schema = |id, subject, schema: &str| json!({"id": id, "subject": subject, "schema": format!("{schema:?}")});
    let schemas = [
        schema(1, "other-value", "string"),
        schema(1, ":.eu:t-value", "long"),
        schema(2, ":.eu:a", "long"),
        schema(2, ":.us:b", "boolean"),
    ];
    let decoded = decode(&schemas, &[framed(1, b"\0"), framed(2, b"\0")]);
    assert_eq!(decoded[0]["data"], 0);
    assert_undecoded(&decoded[1], "several different schemas");
}

#[test]
fn nesting_and_size_are_limited() {
    let list =
        json!({"type": "record", "name": "L", "fields": [{"name": "next", "type": ["null", "L"]}]});
    let nested = |open: &str, middle: &str, close: &str, depth| {
        open.repeat(depth) + middle + &close.repeat(depth)
    };
    let option = nested("{a: ", "{}", "}", 20_000);
    let extension = "import 'google/protobuf/descriptor.proto'; message A { A a = 1; } \
                     extend google.protobuf.MessageOptions { A a = 5000; }";
    let proto = |id, body: &str| json!({"id": id, "schemaType": "PROTOBUF", "schema": format!("syntax = \"proto3\"; {body}")});
    let schemas = [
        json!({"id": 1, "schema": list.to_string()}),
        json!({"id": 2, "schema": r#"{"type": "array", "items": "null"}"#}),
        json!({"id": 3, "schema": nested(r#"{"type":"array","items":"#, r#""int""#, "}", 5000)}),
        json!({"id": 4, "schema": r#"{"type": "bytes", "logicalType": "decimal", "precision": 9000000000, "scale": 9000000000}"#}),
        json!({"id": 5, "subject": "s", "version": 1, "schema": "S", "references": [{"name": "S", "subject": "s", "version": 1}]}),
        proto(6, &nested("message A {", "", "}", 5000)),
        proto(7, &format!("{extension} message B {{ option (a) = {option}; }}")),
        proto(8, "message A { A next = 1; }"),
        json!({"id": 9, "schema": nested(r#"{"type":"array","items":"#, r#""int""#, "}", 125)}),
    ];
    let deep_message = (0..3000).fold(Vec::new(), |inner: Vec<u8>, _| {
        [&[0x0a, inner.len() as u8 | 0x80, (inner.len() >> 7) as u8][..], &inner].concat()
    });
    let values = [
        framed(1, &[2; 100_000]),
        framed(2, b"\xfe\xff\xff\xff\x0f\0"),
        framed(3, b"\0"),
        framed(4, b"\x02\x01"),
        framed(5, b"\0"),
        framed(6, b"\0"),
        framed(7, b"\0\xff"),
        framed(8, &[&[0][..], &deep_message].concat()),
        framed(9, &[2; 200]),
    ];
    // Enough records that worker threads, whose stacks are smaller, decode some of them.
    let padded: Vec<_> = values.iter().cloned().chain([vec![b'x'; 100_000]]).collect();
    decode(&schemas, &padded)[..values.len()].iter().for_each(|it| assert_undecoded(it, ""));
}

#[test]
fn a_format_prints_what_kcat_prints() {
    let format = r"%t [%p] %o %T\t%K:%k %S:%R%s {%h} 100%% \x41\\\n";
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_klogscan"));
    command.args(["dump", "--format", format]).args(["orders", "events"].map(recorded_partition));
    assert!(
        command.output().unwrap().stdout
            == fs::read(testdata("schemas/expected/kcat.bin")).unwrap()
    );

    let members = recorded_partition("members");
    let first = dump(&members, r"--limit 1 -f %k=%s\n").exits(0).stdout;
    assert_eq!(first, "{\"id\":\"member-1\"}=\"secret name 1\"\n");
    dump(&members, "--format %z").exits(2).says("%z is unknown");
    dump(testdata("broker-4.4/__cluster_metadata-0"), "--format %s")
        .exits(2)
        .says("--show-secrets");
}

#[test]
fn a_search_sees_decoded_keys_and_values() {
    let (orders, members) = (recorded_partition("orders"), recorded_partition("members"));
    assert_eq!(offsets(&orders, r#"-F --grep "id":4711"#), [6]);
    assert_eq!(offsets(&orders, "--grep SHIPPED --header source=app --from-offset 6"), [7, 9]);
    assert_eq!(offsets(&orders, "--grep SHIPPED --no-decode"), [0; 0]);
    assert_eq!(offsets(recorded_partition("invoices"), "--grep=-250"), [2, 3, 4]);
    assert_eq!(offsets(&members, "--key member-9"), [2, 5]);
    assert_eq!(offsets(&members, r#"--key {"region":null,"id":"member-5"}"#), [6]);

    let out = tempdir().unwrap();
    let blind = dump(copy_of("schemas/data/orders-0", out.path()), "--grep SHIPPED").exits(0);
    assert!(!blind.says("only their raw bytes were searched").stderr.contains("No record matches"));
}
