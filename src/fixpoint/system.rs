//! Solves a whole system of equations, one strongly connected component at a time, in [`Wide`]
//! numbers that do not underflow.

use super::newton;
use super::polynomials::{Polynomials, product};
use crate::Result;
use crate::linalg::Components;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Probability, Semiring, Wide};

/// If a component's solution in plain doubles is above this, it needs no rescaling.
const SAFE: f64 = 1e-150;
/// The natural log of the least value allowed. Values can square with each variable, and a product
/// of millions of them must still fit the exponent of a [`Wide`].
const LEAST_LN: f64 = -1e9;

/// Why a variable has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsolved {
    /// The variable is infinite, and lies on the cycle that makes it so.
    Diverges(usize),
    /// The variable is too small even for a [`Wide`].
    Vanishes(usize),
}

/// A system of equations, built term by term.
#[derive(Clone, Debug)]
pub struct System(Polynomials<f64>);

impl System {
    /// The equations x = 0 for this many variables.
    pub fn new(variables: usize) -> Self {
        Self(Polynomials::new(variables))
    }

    /// Adds `coefficient` times the product of `factors` to the right side for `variable`.
    pub fn add(&mut self, variable: usize, coefficient: f64, factors: impl Iterator<Item = u32>) {
        self.0.add(variable, coefficient, factors);
    }

    /// The least non-negative solution. Where the coefficients are probabilities and the solution
    /// is 1, it is exactly 1; any other double root is right to about 1e-10.
    pub fn least_solution(&self, job: &Job) -> Result<std::result::Result<Vec<Wide>, Unsolved>> {
        let Polynomials { constants, terms, factors } = &self.0;
        let live = self.positive_terms();
        let components = Components::new(constants.len(), |variable| {
            let factors = live[variable].iter().flat_map(|&term| &factors[term as usize]);
            factors.map(|&factor| factor as usize)
        });
        let mut x = vec![Wide::zero(); constants.len()];
        let mut inner = Vec::new();
        for (component, members) in components.iter().enumerate() {
            job.check()?;
            let mut part = Polynomials::new(members.len());
            for (place, &variable) in members.iter().enumerate() {
                part.constants[place] = Wide::from(constants[variable as usize]);
                for &term in &live[variable as usize] {
                    let mut coefficient = Wide::from(terms[term as usize].1);
                    for &factor in &factors[term as usize] {
                        match components.place_in(component, factor as usize) {
                            Some(place) => inner.push(place as u32),
                            None => coefficient = coefficient.mul(&x[factor as usize]),
                        }
                    }
                    part.add(place, coefficient, inner.drain(..));
                }
            }
            let first = *members.iter().min().expect("a component has members") as usize;
            let Some(solution) = solve_connected(part, job)? else {
                return Ok(Err(Unsolved::Diverges(first)));
            };
            for (&variable, value) in members.iter().zip(solution) {
                if value.to_f64().is_infinite() {
                    return Ok(Err(Unsolved::Diverges(first)));
                } else if vanishes(value) {
                    return Ok(Err(Unsolved::Vanishes(variable as usize)));
                }
                x[variable as usize] = value;
            }
        }
        Ok(Ok(x))
    }

    /// For each variable, its terms in which no factor is zero at the least solution.
    fn positive_terms(&self) -> Rows<u32> {
        let Polynomials { constants, terms, factors } = &self.0;
        let variables = constants.len();
        let uses = factors.iter().enumerate().flat_map(|(term, factors)| {
            factors.iter().map(move |&factor| (factor as usize, term as u32))
        });
        let uses = Rows::grouped(variables, uses);
        let mut missing: Vec<_> = factors.iter().map(<[u32]>::len).collect();
        let mut positive: Vec<_> = constants.iter().map(|&constant| constant > 0.0).collect();
        let mut agenda: Vec<_> = (0..variables).filter(|&variable| positive[variable]).collect();
        while let Some(factor) = agenda.pop() {
            for &term in &uses[factor] {
                missing[term as usize] -= 1;
                let variable = terms[term as usize].0 as usize;
                if missing[term as usize] == 0 && !positive[variable] {
                    positive[variable] = true;
                    agenda.push(variable);
                }
            }
        }
        let live = (0..terms.len()).filter(|&term| missing[term] == 0);
        Rows::grouped(variables, live.map(|term| (terms[term].0 as usize, term as u32)))
    }
}

fn vanishes(value: Wide) -> bool {
    !value.is_zero() && value.ln() < LEAST_LN
}

/// The least solution of one component; `None` if it is infinite.
fn solve_connected(part: Polynomials<Wide>, job: &Job) -> Result<Option<Vec<Wide>>> {
    if part.terms.is_empty() {
        return Ok(Some(part.constants));
    }
    // Newton's method works in doubles. To keep them in range, each variable is expressed as a
    // multiple of its entry in `units`.
    let solve_in = |units: &[Wide]| -> Result<Option<Vec<Wide>>> {
        let mut scaled = Polynomials::new(units.len());
        let constants = part.constants.iter().enumerate().map(|(at, &value)| (at, value, &[][..]));
        for (variable, coefficient, factors) in constants.chain(part.terms()) {
            let coefficient = product(coefficient, factors, units).mul(&units[variable].recip());
            scaled.add(variable, coefficient.to_f64(), factors.iter().copied());
        }
        let in_units = |x: Vec<f64>| x.iter().zip(units).map(|(&x, u)| u.mul(&x.into())).collect();
        Ok(newton::solve(&scaled, job)?.map(in_units))
    };
    match solve_in(&vec![Wide::one(); part.constants.len()])? {
        Some(x) if x.iter().any(|&value| value < SAFE.into()) => {
            let units = largest_terms(&part, job)?;
            if units.iter().copied().any(vanishes) { Ok(Some(units)) } else { solve_in(&units) }
        }
        solution => Ok(solution),
    }
}

/// Estimates each variable's order of magnitude, by solving the system with each sum replaced by
/// its largest term. It stops early if a value falls below [`LEAST_LN`].
fn largest_terms(part: &Polynomials<Wide>, job: &Job) -> Result<Vec<Wide>> {
    let mut x = part.constants.clone();
    for _ in 0..x.len() {
        job.check()?;
        let mut grew = false;
        for (variable, coefficient, factors) in part.terms() {
            let term = product(coefficient, factors, &x);
            if term > x[variable] {
                (x[variable], grew) = (term, true);
                if vanishes(term) {
                    return Ok(x);
                }
            }
        }
        if !grew {
            break;
        }
    }
    Ok(x)
}
