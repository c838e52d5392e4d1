use super::*;

/// A v2 batch of one record's worth of offsets. The walker never looks inside `payload`.
fn batch(offset: i64, payload: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0; HEADER_SIZE];
    bytes.extend(payload);
    let length = bytes.len() as i32 - 12;
    bytes[..8].copy_from_slice(&offset.to_be_bytes());
    bytes[8..12].copy_from_slice(&length.to_be_bytes());
    bytes[16] = 2;
    bytes[43..57].fill(0xff);
    bytes[60] = 1;
    let crc = crc_fast::crc32_iscsi(&bytes[21..]);
    bytes[17..21].copy_from_slice(&crc.to_be_bytes());
    bytes
}

/// Batches of 100 bytes.
fn log(offsets: impl IntoIterator<Item = i64>) -> Vec<u8> {
    offsets.into_iter().flat_map(|offset| batch(offset, &[b'x'; 39])).collect()
}

/// The offsets read, the damage met, and where padding starts.
type Walked = (Vec<i64>, Vec<Damage>, Option<u64>);

fn note((offsets, damage, padding): &mut Walked, event: &Event<'_>) {
    match event {
        Event::Batch(batch) => {
            assert_eq!(Header::parse(batch.bytes), Some(batch.header));
            offsets.push(batch.header.base_offset);
        }
        Event::Damage(found) => damage.push(Damage::clone(found)),
        Event::Padding { position } => *padding = Some(*position),
    }
}

/// Walks by single events and by runs, and asserts that both give the same result.
fn walk(bytes: &[u8]) -> Walked {
    let walker = || Walker::new(bytes.to_vec(), bytes.len() as u64, Some(0));
    let (mut by_event, mut by_run) = (Walked::default(), Walked::default());
    let mut single = walker();
    while let Some(event) = single.next_event() {
        note(&mut by_event, &event);
    }
    let mut in_one_go = walker();
    in_one_go.for_each(|step| step.for_each(|event| note(&mut by_run, event)));
    assert!(in_one_go.input == bytes, "the walk has changed its buffer");
    assert_eq!(by_run, by_event);
    by_event
}

#[test]
fn intact_batches_of_any_size_come_in_runs() {
    let bytes: Vec<u8> = (0..700).flat_map(|n| batch(n, &vec![n as u8; n as usize])).collect();
    let (length, mut offsets, mut runs) = (bytes.len() as u64, Vec::new(), 0);
    Walker::new(bytes, length, Some(0)).for_each(|step| {
        let Step::Run(run) = step else { panic!("{step:?}") };
        offsets.extend(run.batches().map(|batch| batch.header.base_offset));
        runs += 1;
    });
    assert_eq!(offsets, (0..700).collect::<Vec<_>>());
    assert!(runs < 10, "{runs}");
}

#[test]
fn faults_in_one_run_do_not_hide_each_other() {
    let intact: Vec<u8> = (0..7).flat_map(|n| batch(n, &[n as u8; 39])).collect();
    for bit in 17 * 8..100 * 8 {
        let mut bytes = intact.clone();
        for start in [100, 300] {
            bytes[start + bit / 8] ^= 1 << (bit % 8);
        }
        assert_eq!(walk(&bytes).0, [0, 2, 4, 5, 6], "bit {bit}");
    }
    for field in [17..21, 21..100] {
        let mut bytes = intact.clone();
        field.for_each(|place| bytes.swap(100 + place, 300 + place));
        assert_eq!(walk(&bytes).0, [0, 2, 4, 5, 6]);
    }
}

#[test]
fn no_batch_with_a_changed_byte_gets_through_and_all_others_do() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let (mut bytes, mut expected, one_in) = (Vec::new(), Vec::new(), random.u32(2..200));
        for offset in 0..300 {
            let mut batch = batch(offset, &vec![random.u8(..); random.usize(..400)]);
            if random.u32(..one_in) == 0 {
                let place = random.usize(17..batch.len());
                batch[place] ^= random.u8(1..);
            } else {
                expected.push(offset);
            }
            bytes.extend(batch);
        }
        assert_eq!(walk(&bytes).0, expected);
    }
}

#[test]
fn a_walk_ends_with_the_batch_that_crosses_its_stop() {
    for (stop, last) in [(1, 0), (300, 2), (301, 3), (999, 9)] {
        let (mut walker, mut walked) = (Walker::new(log(0..20), 2000, Some(0)), Walked::default());
        walker.stop_at(stop);
        walker.for_each(|step| step.for_each(|event| note(&mut walked, event)));
        assert_eq!(walked.0, (0..=last).collect::<Vec<_>>());
    }
}

#[test]
fn any_flipped_bit_costs_one_batch_at_most() {
    // The gaps are those of a compacted log.
    let intact = log([0, 5000, 10_000, 15_000, 20_000]);
    for bit in 108 * 8..200 * 8 {
        let mut bytes = intact.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let (offsets, damage, _) = walk(&bytes);
        if (112..116).contains(&(bit / 8)) {
            assert_eq!(damage, [], "no checksum covers the leader epoch");
            continue;
        }
        assert_eq!(offsets, [0, 10_000, 15_000, 20_000], "bit {bit}");
        let [damage] = &damage[..] else { panic!("bit {bit}: {damage:?}") };
        assert_eq!((damage.position, damage.length, damage.next_offset), (100, 100, Some(10_000)));
        assert!(bit < 117 * 8 || matches!(damage.cause, Cause::CrcMismatch { .. }), "{damage:?}");
    }
}

#[test]
fn a_cut_anywhere_is_a_torn_tail() {
    for kept in 208..300 {
        let (offsets, damage, _) = walk(&log(0..3)[..kept]);
        assert_eq!(offsets, [0, 1]);
        assert_eq!((&damage[0].cause, damage[0].position), (&Cause::TornTail, 200), "{kept}");
    }
}

#[test]
fn zeros_are_padding_only_at_the_end() {
    let mut bytes = log(0..20);
    bytes.extend([0; 1000]);
    assert_eq!(walk(&bytes), ((0..20).collect(), vec![], Some(2000)));

    bytes[570..1210].fill(0);
    let (offsets, damage, _) = walk(&bytes);
    assert_eq!(offsets, (0..5).chain(13..20).collect::<Vec<_>>());
    assert!(matches!(
        damage[..],
        [Damage { position: 500, length: 800, cause: Cause::Zeroed { .. }, .. }]
    ));
}

#[test]
fn batches_inside_a_payload_are_not_taken_for_the_log() {
    let carrier = batch(1, &[&log([2, 3])[..], &log([900_000]), b"tail"].concat());
    let mut bytes = [log([0]), carrier, log([2])].concat();
    bytes[130] ^= 1;
    assert_eq!(walk(&bytes).0, [0, 2]);

    let carrier = batch(6, &[&log([0, 1])[..], &log([900_000]), b"tail"].concat());
    let mut bytes = [log([5]), carrier, log([7])].concat();
    assert_eq!(walk(&bytes[..bytes.len() - 102]).0, [5]);
    bytes[100..150].fill(0xee);
    assert_eq!(walk(&bytes).0, [5, 7]);
}

#[test]
fn offsets_that_go_back_are_reported_and_still_read() {
    let (offsets, damage, _) = walk(&log([0, 7, 3, 4]));
    assert_eq!(offsets, [0, 7, 3, 4]);
    assert!(matches!(
        damage[..],
        [Damage { position: 200, cause: Cause::OutOfOrder { floor: 8 }, .. }]
    ));
}

#[test]
fn a_large_batch_is_proved_and_then_read() {
    let bytes = [log([0]), batch(1, &vec![7; TRUSTED_SIZE + 1]), log([2])].concat();
    assert_eq!(walk(&bytes), (vec![0, 1, 2], vec![], None));
}
