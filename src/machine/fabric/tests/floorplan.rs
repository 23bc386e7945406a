//! Pins where the PEs and ports lie, since stored configurations depend on that.

use crate::machine::fabric::{Cell, Direction, Fabric, Grid, PortPosition};
use crate::machine::operator::Class;

#[test]
fn the_default_fabric_has_the_documented_counts() {
    assert_eq!(
        Class::ALL.map(|class| Fabric::default().count(class)),
        [384, 384, 64, 128, 64, 64]
    );
}

#[test]
fn every_built_in_repeats_one_tile() {
    use Class::{Control as C, Float as F, Integer as I, Multiplier as M, Storage as S};
    let tile = [[S, I, F, C], [C, I, C, I], [F, C, M, I], [C, I, C, I]];
    for fabric in Fabric::names().filter_map(Fabric::built_in) {
        for (cell, class) in fabric.grid.cells().zip(fabric.classes()) {
            assert_eq!(
                class,
                tile[usize::from(cell.row % 4)][usize::from(cell.column % 4)],
                "{cell}"
            );
        }
    }
}

#[test]
fn odd_grids_get_exact_counts_and_all_their_ports() {
    for (rows, columns, ports) in [(1, 1, 1), (1, 37, 5), (13, 7, 3), (5, 5, 64), (100, 3, 9)] {
        let mut fabric = Fabric {
            grid: Grid { rows, columns },
            ..Fabric::default()
        };
        fabric.memory.ports = ports;
        let classes = fabric.classes();
        for class in &Class::ALL[..5] {
            assert_eq!(
                classes.iter().filter(|found| *found == class).count(),
                fabric.count(*class)
            );
        }
        assert!((0..ports).all(|port| fabric.grid.contains(fabric.port(port).cell)));
    }
}

#[test]
fn the_small_fabric_has_a_port_at_each_end_of_each_row() {
    let fabric = Fabric::built_in("small").unwrap();
    for row in 0..8 {
        assert_eq!(
            fabric.port(2 * u32::from(row)),
            PortPosition {
                edge: Direction::West,
                cell: Cell { row, column: 0 }
            }
        );
        assert_eq!(
            fabric.port(2 * u32::from(row) + 1),
            PortPosition {
                edge: Direction::East,
                cell: Cell { row, column: 7 }
            }
        );
    }
}
