//! Finds where a system of springs comes to rest, along one axis.
//!
//! Springs join units to each other, and each unit has one more spring to a fixed *anchor*. At rest
//! the sum of each spring's stiffness times its squared length is least. That is a sparse system of
//! linear equations, which the preconditioned conjugate gradient method solves.

/// The solution need not be exact, because the next round starts from it.
const MAX_ITERATIONS: usize = 8;
const NEGLIGIBLE_ERROR: f32 = 1e-3;

struct Spring {
    ends: [u32; 2],
    stiffness: f32,
}

/// Units are named by their numbers.
pub struct Springs {
    springs: Vec<Spring>,
    /// The total stiffness at each unit, which is the diagonal of the matrix.
    diagonal: Vec<f32>,
    /// The right-hand side: each anchor's position times the stiffness of its spring.
    pulls: Vec<f32>,
}

impl Springs {
    pub fn new(units: usize) -> Springs {
        Springs {
            springs: Vec::with_capacity(4 * units),
            diagonal: vec![0.0; units],
            pulls: vec![0.0; units],
        }
    }

    pub fn join(&mut self, a: usize, b: usize, stiffness: f32) {
        let ends = [a as u32, b as u32];
        self.springs.push(Spring { ends, stiffness });
        self.diagonal[a] += stiffness;
        self.diagonal[b] += stiffness;
    }

    pub fn anchor(&mut self, unit: usize, position: f32, stiffness: f32) {
        self.diagonal[unit] += stiffness;
        self.pulls[unit] += stiffness * position;
    }

    /// Moves the positions towards rest. Every unit must have an anchor.
    pub fn relax(&self, positions: &mut [f32]) {
        let count = positions.len();
        let mut product = vec![0.0; count];
        self.multiply(positions, &mut product);
        let mut residual: Vec<f32> = (0..count).map(|it| self.pulls[it] - product[it]).collect();
        let mut direction = vec![0.0; count];
        let mut last_error = f32::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            let scaled = |unit: usize| residual[unit] / self.diagonal[unit];
            let error: f32 = (0..count).map(|unit| residual[unit] * scaled(unit)).sum();
            for (unit, direction) in direction.iter_mut().enumerate() {
                *direction = scaled(unit) + error / last_error * *direction;
            }
            self.multiply(&direction, &mut product);
            let curvature: f32 = (0..count).map(|it| direction[it] * product[it]).sum();
            if error < NEGLIGIBLE_ERROR || curvature <= 0.0 {
                break;
            }
            let step = error / curvature;
            for unit in 0..count {
                positions[unit] += step * direction[unit];
                residual[unit] -= step * product[unit];
            }
            last_error = error;
        }
    }

    /// Multiplies the system's matrix by a vector.
    fn multiply(&self, vector: &[f32], product: &mut [f32]) {
        for unit in 0..vector.len() {
            product[unit] = self.diagonal[unit] * vector[unit];
        }
        for spring in &self.springs {
            let [a, b] = spring.ends.map(|end| end as usize);
            product[a] -= spring.stiffness * vector[b];
            product[b] -= spring.stiffness * vector[a];
        }
    }
}
