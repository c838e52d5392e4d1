//! Snapshots of `klogscan groups`.

use crate::sandbox::Sandbox;

#[test]
fn recorded_broker() {
    let orders = "groups broker-4.4/eu-west.orders.v2-1-0 --now newest";
    Sandbox::new()
        .copy("broker-4.4")
        .pin("log_directory", "groups broker-4.4 --now newest")
        .pin("all", "groups broker-4.4 --now newest --all")
        .pin_text_and_json("lost_records", "groups broker-4.4/trimmed-0 --now newest")
        .pin("what_if", &format!("{orders} --set retention.ms=1h"));
}
