//! Each export format.

use super::parse;

/// Each topic with its rates.
#[track_caller]
fn rates(text: &str) -> Vec<(String, Vec<f64>)> {
    let series = parse("rates", text).unwrap().expect(text).into_iter();
    series.map(|it| (it.topic, it.samples.iter().map(|at| at.bytes_per_second).collect())).collect()
}

#[test]
fn every_instant_format_sums_the_brokers() {
    for text in [
        r#"{"status":"success","data":{"resultType":"vector","result":[
           {"metric":{"topic":"a","pod":"0"},"value":[1798270000.5,"1500"]},
           {"metric":{"topic":"a","pod":"1"},"value":[1798270000.5,"5e2"]}]}}"#,
        r#"[{"metric":{"topic":"a"},"value":[1798270000,"2000"]},{"metric":{},"value":[1798270000,"9"]}]"#,
        "$ promtool query instant $URL 'x'\n{topic=\"a\"} => 2000 @[1798270000.5]\n",
        "# TYPE k_bytesin_total counter\nk_bytesin_total{topic=\"a\",} 9.0E9\nup 1\n\
         k_bytesin_oneminuterate{topic=\"a\",} 7.0\nk_bytesin_fifteenminuterate{topic=\"a\",} 2000.0\n\
         k_bytesout_fifteenminuterate{topic=\"a\",} 1.0\nk_bytesin_fifteenminuterate 5.0\n",
        "r{pod=\"}\",topic=\"a\"} 1e3 1798270000000\nr{pod=\"1\",topic=\"a\"} 1e3 1798270000400\n",
        "\"Time\",\"pod\",\"topic\",\"Value\"\n2026-12-26 09:00:00,0,a,1.5 kB/s\n2026-12-26 09:00:00,1,a,4 kb/s\n",
        "sep=;\ntopic;Value #A\na;2e-03 MB/s\n",
        "\"Time\",\"{topic=\"\"a\"\"}\"\n1798270000000,\"2,000\"\n",
    ] {
        assert_eq!(rates(text), [("a".to_owned(), vec![2000.0])], "{text}");
    }
}

#[test]
fn every_range_format_keeps_its_samples() {
    for text in [
        r#"{"data":{"resultType":"matrix","result":[
           {"metric":{"topic":"a","pod":"0"},"values":[[60,"1"],[120,"1"],[180,"NaN"]]},
           {"metric":{"topic":"a","pod":"1"},"values":[[120,"1"],[180,"3"]]}]}}"#,
        "{topic=\"a\"} =>\n1 @[60]\n2 @[120]\n3 @[180]\n",
        "bytesin_total{topic=\"a\"} =>\n500 @[0]\n560 @[60]\n680 @[120]\n180 @[180]\n",
        "Time\ta\n1970-01-01 00:02:00\t2 B/s\n1970-01-01 00:01:00\t1 B/s\n1970-01-01 00:03:00\t3 B/s\n",
    ] {
        assert_eq!(rates(text), [("a".to_owned(), vec![1.0, 2.0, 3.0])], "{text}");
        assert_eq!(parse("rates", text).unwrap().unwrap()[0].samples[0].at_ms, Some(60_000));
    }
}

#[test]
fn what_is_not_a_write_rate_is_refused() {
    for (text, phrase) in [
        ("Time,topic,Value\n2026-12-26 09:00:00,a,\n", "column 3 of line 2 of rates is empty"),
        ("Time,a,b\n\n2026-12-26 09:00:00,,1\n", "column 2 of line 3 of rates is empty"),
        ("Time,topic,Value\n2026-12-26 09:00:00,a,5 req/s\n", "not a rate of bytes"),
        ("Time,Bytes in\n2026-12-26 09:00:00,5\n", "not the name of a topic"),
        ("bytesin_total{topic=\"a\"} 5\n", "gives no rate"),
        ("messagesin_rate{topic=\"a\"} 5\n", "does not measure the bytes"),
        ("{pod=\"a\"} => 5 @[1]\n", "has a topic label"),
        ("{topic=\"a\"} => NaN @[1]\n", "has no value"),
        ("{topic=\"a\"} => +Inf @[1]\n", "too large"),
        ("r{topic=\"a\"} 5\nr{topic=\"b\"}\n", "line 2"),
        ("r{topic=\"a\",cluster=\"x\"} 5\nr{topic=\"a\",cluster=\"y\"} 5\n", "mixes the clusters"),
        (r#"{"status":"error","errorType":"bad_data"}"#, "an error from Prometheus"),
        (r#"{"data":{"resultType":"vector","result":[]}}"#, "holds no series"),
        (r#"{"data":{"resultType":"vector","result":[{"met"#, "not valid JSON"),
    ] {
        let error = parse("rates", text).expect_err(text).to_string();
        assert!(error.contains(phrase), "{error}");
    }
}

#[test]
fn plain_tables_are_left_to_their_own_reader() {
    for text in
        ["orders 2MiB/s\n", "topic,rate\norders,5\n", "time,5\n", r#"{"orders": "2MiB/s"}"#, ""]
    {
        assert_eq!(parse("rates", text).unwrap(), None, "{text}");
    }
}
