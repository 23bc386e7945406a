use csa::Stop;

use super::*;

#[test]
fn a_thousand_flips_are_rolled_back_or_raised() {
    let fresh = tally().extract();
    let mut unbroken = tally();
    unbroken.finish().unwrap();
    let mut seed = 1u64;
    let mut raised = 0;
    for trial in 0..1000 {
        seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let cycle = (seed >> 33) % unbroken.cycles();
        let [mut guarded, mut bare] = [(); 2].map(|()| fresh.resume().unwrap());
        guarded.checkpoint_every([1, 7, 100, 1 << 20][trial % 4]);
        guarded.plan_soft_error(cycle);
        assert_eq!(finish_tally(&mut guarded), tally_answer(), "cycle {cycle}");
        assert_eq!(guarded.cycles(), unbroken.cycles());

        bare.plan_soft_error(cycle);
        if let Stop::Exception(exception) = bare.step(u64::MAX) {
            assert!(
                exception.kind() == "soft-error"
                    && exception.cycle() >= cycle
                    && !exception.can_supply()
            );
            raised += 1;
        } else {
            assert_eq!(finish_tally(&mut bare), tally_answer(), "cycle {cycle}");
        }
    }
    assert!(raised > 980, "only {raised} flips found a token");
}

#[test]
fn a_flip_is_noticed_across_an_extraction() {
    let fresh = tally().extract();
    let mut unbroken = tally();
    unbroken.finish().unwrap();
    // No token is live in the last few cycles.
    for cycle in (100..unbroken.cycles() - 20).step_by(3) {
        let [mut whole, mut broken] = [(); 2].map(|()| fresh.resume().unwrap());
        whole.plan_soft_error(cycle);
        broken.plan_soft_error(cycle);
        broken.step(cycle + 1);
        let stop = whole.step(u64::MAX);
        assert!(matches!(stop, Stop::Exception(_)));
        assert_eq!(broken.extract().resume().unwrap().step(u64::MAX), stop);
    }
}

#[test]
fn the_command_line_reports_the_roll_back() {
    let folder = Folder::with(CHAIN);
    let raised = folder.csa(
        "run p.csa n=500 --soft-error 750 --on-exception extract",
        "exception",
    );
    assert_eq!(raised["exception"]["kind"], "soft-error");
    assert_eq!(
        folder.csa("resume p.csas", "exception")["exception"],
        raised["exception"]
    );
    folder.refuses("resume p.csas --supply 1", "cannot-supply");

    let healed = folder.csa(
        "run p.csa n=500 --soft-error 750 --checkpoint-every 100 --verify",
        "ok",
    );
    assert_eq!(
        (&healed["result"], &healed["recovery"]["rollbacks"]),
        (&chain_answer(500).into(), &1.into())
    );
    assert!((50..=100).contains(&healed["recovery"]["replayed_cycles"].as_u64().unwrap()));
}
