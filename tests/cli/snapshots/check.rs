//! Snapshots of `klogscan check`.

use crate::sandbox::Sandbox;

#[test]
fn healthy() {
    Sandbox::new()
        .copy("broker-4.4")
        .pin("healthy", "check broker-4.4 --now newest")
        .pin("startup", "check broker-4.4 --now newest --startup");
}

#[test]
fn killed_broker() {
    Sandbox::new().copy("killed-4.4").pin("killed_broker", "check killed-4.4 --now 1798175915681");
}

#[test]
fn damaged() {
    Sandbox::new()
        .copy("broker-4.4")
        .edit("broker-4.4/payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .pin_text_and_json("damaged", "check broker-4.4/payments-0 --now newest")
        .remove("broker-4.4/.kafka_cleanshutdown")
        .write("broker-4.4/recovery-point-offset-checkpoint", "0\n1\npayments 0 60\n")
        .pin("loses_records", "check broker-4.4 --now newest");
}

#[test]
fn start_refused() {
    Sandbox::new()
        .copy("broker-4.4")
        .write("broker-4.4/payments-0/leader-epoch-checkpoint", [0; 8])
        .pin("start_refused", "check broker-4.4 --now newest");
}
