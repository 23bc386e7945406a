//! What source programs cannot show: that ids are stable, and that analyses are keyed on them.

use cranelift_entity::EntityRef;

use super::analysis::Accesses;
use super::rewrite::{Rewrite, rewrite};
use super::verify::verify;
use super::*;
use crate::base::source::{File, Span};
use crate::base::value::{Counting, ScalarType, Signature};

/// Builds `for i in 0..100 { a[i + store_offset] = a[i] }`.
fn copy_loop(store_offset: i128) -> Function {
    let mut builder = Builder::new(Span::new(File::new(0), 0, 0).into());
    let body = builder.region(|builder| {
        let storage = Storage {
            element: ScalarType::I64,
            capacity: Some(200),
            stack: false,
        };
        let base = builder.storage(storage).base;
        let range = LoopRange {
            start: builder.index(0),
            end: builder.index(100),
            step: builder.index(1),
        };
        let info = LoopInfo {
            counting: Counting::INDICES,
            parallel: false,
            copies: None,
            weight: Some(1),
        };
        builder.for_loop(info, range, &[], |builder, counter, _| {
            let element = builder.load(
                Address {
                    base,
                    index: counter,
                },
                Type::I64,
            );
            let index = builder.offset(counter, store_offset);
            builder.store(Address { base, index }, element);
            Vec::new()
        })
    });
    builder.finish("copy".to_owned(), body)
}

fn the_loop(function: &Function) -> ForLoop<'_> {
    function.body.insts.iter().find_map(Inst::as_for).unwrap()
}

#[test]
fn iterations_conflict_only_if_one_reads_what_another_writes() {
    for (store_offset, expected) in [(0, false), (1, true)] {
        let function = copy_loop(store_offset);
        let accesses = Accesses::new(&function, &Signature::default());
        assert_eq!(
            accesses.need_tokens_across(the_loop(&function).id()),
            expected
        );
    }
}

#[test]
fn the_table_of_accesses_stays_valid_when_a_pass_adds_an_access() {
    let mut function = copy_loop(1);
    let accesses = Accesses::new(&function, &Signature::default());
    rewrite(&mut function, |builder, inst| {
        if let Some(load) = inst.as_plain_load() {
            builder.load(load.address(), Type::I64);
        }
        Rewrite::Keep(inst)
    });
    assert_eq!(verify(&function), Ok(()));

    let body = the_loop(&function).body();
    let in_body: Vec<AccessInst> = body.insts.iter().filter_map(Inst::as_access).collect();
    let [added, load, store] = in_body[..] else {
        panic!("the body should have three accesses:\n{function}");
    };
    assert!(accesses.within(added.id()).is_empty());
    assert!(!accesses.of(load.id()).writes);
    assert!(accesses.of(store.id()).writes);
    assert_eq!(accesses.of(store.id()).region, body.id);
}

#[test]
fn the_verifier_accepts_a_copy_and_refuses_a_clone() {
    let mut copied = copy_loop(0);
    rewrite(&mut copied, |builder, inst| {
        if inst.op.is_loop() {
            builder.add_copy(&inst, &mut Default::default());
        }
        Rewrite::Keep(inst)
    });
    assert_eq!(verify(&copied), Ok(()));

    let mut cloned = copy_loop(0);
    let clone = cloned.body.insts.last().unwrap().clone();
    let expected = format!("{} appears twice", clone.id);
    cloned.body.insts.push(clone);
    assert_eq!(verify(&cloned), Err(expected));
}
