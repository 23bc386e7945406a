//! Puts a schedule, and what held it back, into remarks.

use super::band::{Band, Link};
use super::emit::Emitter;
use super::layout::Form;
use super::outer::OuterKind;
use super::reuse::SHORTEST_RUN;
use crate::base::source::Span;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::passes::weights::Chain;
use crate::ir::{Inst, Op};

/// Distances are worked out up to this.
const FARTHEST: i128 = 1 << 14;

pub fn describe_schedule(emitter: &Emitter, span: Span, remarks: &mut Remarks) {
    let mut said = outer_loops(emitter, remarks);
    said.extend(order_and_copies(emitter, remarks));
    said.extend(reuse(emitter, remarks));
    for (transformation, message) in said {
        remarks.did(span, transformation, message);
    }
}

fn outer_loops(emitter: &Emitter, remarks: &Remarks) -> Vec<(Transformation, String)> {
    let outer = &emitter.kernel.outer;
    let Some(last) = outer.last() else {
        return Vec::new();
    };
    let name = remarks.loop_name(last.origin.span);
    match &last.kind {
        OuterKind::Wavefront { skew, .. } => {
            let message = format!("skewed {name} by {skew}, and ran the nest as a wavefront");
            vec![(Transformation::Wavefront, message)]
        }
        OuterKind::Blocks { distance, .. } => {
            let length = distance
                .as_constant()
                .map_or("as long as".into(), |it| format!("of {it},"));
            let message = format!("ran {name} in blocks {length} the distance of its dependence");
            vec![(Transformation::Block, message)]
        }
        OuterKind::Parts { .. } => {
            let names = outer.iter().map(|it| remarks.loop_name(it.origin.span));
            let messages =
                names.map(|it| format!("split {it} around the iteration that others depend on"));
            messages
                .map(|it| (Transformation::SplitAtPoint, it))
                .collect()
        }
    }
}

fn order_and_copies(emitter: &Emitter, remarks: &Remarks) -> Vec<(Transformation, String)> {
    let Emitter {
        kernel,
        layout,
        schedule,
        ..
    } = emitter;
    let name = |position: usize| remarks.loop_name(emitter.dimension(position).origin.span);
    let inner = name(layout.inner);
    let mut said = Vec::new();
    let order = layout.order();
    if !order.is_sorted() {
        let names: Vec<String> = order.into_iter().map(name).collect();
        let message = format!("put the loops in the order: {}", names.join(", "));
        said.push((Transformation::Interchange, message));
    }
    if schedule.buffers > 0 {
        let message = format!("interleaved the iterations of {inner}, with their state in queues");
        said.push((Transformation::Interleave, message));
    }
    if let Some(tile) = schedule.tile {
        said.push((
            Transformation::Tile,
            format!("cut {inner} into tiles of {tile}"),
        ));
    }
    let is_carried = |link: &Link| link.carrier == Some(emitter.inner_variable());
    if layout.form == Form::Sequential && kernel.band.links.iter().any(is_carried) {
        let message =
            format!("overlapped the iterations of {inner}, as its dependences go forward");
        said.push((Transformation::Pipeline, message));
    }
    for (position, &factor) in schedule.factors.iter().enumerate() {
        if factor > 1 {
            let message = format!("unrolled and jammed {} by {factor}", name(position));
            said.push((Transformation::Jam, message));
        }
    }
    if schedule.lanes > 1 {
        let message = format!(
            "gave {} lanes to {}",
            schedule.lanes,
            name(schedule.lane_dimension)
        );
        said.push((Transformation::Lanes, message));
    }
    said
}

fn reuse(emitter: &Emitter, remarks: &Remarks) -> Vec<(Transformation, String)> {
    let access = |family: usize| remarks.access_name(emitter.families.families[family].origin.span);
    let mut said = Vec::new();
    for promotion in &emitter.kernel.promotions {
        let message = format!(
            "kept {} in the fabric",
            remarks.access_name(promotion.origin.span)
        );
        said.push((Transformation::Promote, message));
    }
    for window in emitter.sharing.windows.iter().filter(|it| it.length > 1) {
        let message = format!(
            "shared {} and its neighbours in a shift register",
            access(window.family)
        );
        said.push((Transformation::Window, message));
    }
    for run in emitter
        .sharing
        .invariants
        .iter()
        .filter(|it| it.length >= SHORTEST_RUN)
    {
        let message = format!(
            "loaded {} before the inner loop, several to a port",
            access(run.family)
        );
        said.push((Transformation::Gather, message));
    }
    said
}

/// Says why each of a band's loops that carries a dependence is sequential.
pub fn describe_dependences(band: &Band, remarks: &mut Remarks) {
    for dimension in &band.dimensions {
        let variable = dimension.variable;
        let carried = band
            .links
            .iter()
            .filter(|link| link.carrier == Some(variable));
        let distances = carried.map(|it| {
            (
                it.dependence.least_distance(variable, FARTHEST),
                &it.dependence,
            )
        });
        let Some((distance, dependence)) = distances.min_by_key(|&(distance, _)| distance) else {
            continue;
        };
        let [source, sink] = [dependence.source, dependence.sink].map(|it| band.step_of(it));
        let verb = if source.index.is_some() && sink.index.is_some() {
            "uses"
        } else {
            "may use"
        };
        let message = format!(
            "{} is sequential: {} {verb} the element of {} at a distance of {distance}",
            remarks.loop_name(dimension.origin.span),
            remarks.access_name(sink.inst.origin.span),
            remarks.access_name(source.inst.origin.span),
        );
        remarks.held_back(dimension.origin.span, message);
    }
}

/// Says what kept a chain's loops from being scheduled together. `width` of them made a band.
pub fn describe_obstacle(chain: &Chain, width: usize, remarks: &mut Remarks) {
    let Some(left_out) = chain.loops.iter().rev().nth(width) else {
        return;
    };
    let mut obstacles = Vec::new();
    left_out.visit(&mut |inst| obstacles.extend(obstacle(inst, remarks)));
    let has_state = left_out.states().next().is_some();
    let reason = match obstacles.into_iter().next() {
        Some(reason) => reason,
        None if has_state => "each iteration needs the state of the one before".to_owned(),
        None => "its bounds or the code between its loops are not regular enough".to_owned(),
    };
    let name = remarks.loop_name(left_out.origin.span);
    remarks.held_back(
        left_out.origin.span,
        format!("{name} has no schedule, because {reason}"),
    );
}

fn obstacle(inst: &Inst, remarks: &Remarks) -> Option<String> {
    let line = remarks.line(inst.origin.span);
    Some(match inst.op {
        Op::While(_) => format!("the loop at line {line} ends on a test"),
        Op::Check(_) => format!("a check at line {line} must be made in every iteration"),
        Op::Access(access) if access.shared => format!("line {line} has an atomic access"),
        Op::Print(_) => format!("line {line} writes text, which keeps its order"),
        Op::Fence | Op::Cluster(_) => format!("line {line} waits for all earlier accesses"),
        _ if inst.fresh_base().is_some() => format!("line {line} makes an array"),
        _ => return None,
    })
}

/// Says that a chain gets no copies, if a count on a loop around it is the reason.
pub fn describe_written_count(chain: &Chain, remarks: &mut Remarks) {
    let has_count = |inst: &&&Inst| inst.as_for().is_some_and(|it| it.info().copies > Some(1));
    if let Some(counted) = chain.around.iter().find(has_count) {
        let span = counted.origin.span;
        let name = remarks.loop_name(span);
        remarks.held_back(
            span,
            format!("{name} has a count, so the loops in it get no copies"),
        );
    }
}
