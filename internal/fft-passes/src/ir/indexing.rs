//! Builds indices and conditions, and folds those whose ranges decide them.

use super::builder::Builder;
use super::integers::{Guard, Int};
use super::kernel::{Action, Op, Reg, Type};

impl Builder {
    /// [`Action::Thread`] or [`Action::Block`], of which there are `count`.
    pub fn counter(&mut self, action: Action, count: usize) -> Int {
        self.integer(action, [0, count as i64 - 1], &[])
    }

    pub fn integer(&mut self, action: Action, range: [i64; 2], inputs: &[Reg]) -> Int {
        if range[0] == range[1] {
            return Int::default().plus(range[0]);
        }
        Int::of(self.pure(action, Type::Int(range), inputs))
    }

    pub fn range(&self, value: &Int) -> [i64; 2] {
        value.terms.iter().fold([value.constant; 2], |[low, high], &(reg, weight)| {
            let Type::Int(range) = self.ops[reg].ty else { unreachable!("a term is an integer") };
            let [a, b] = range.map(|end| end * weight);
            [low + a.min(b), high + a.max(b)]
        })
    }

    pub fn register(&mut self, value: &Int) -> Reg {
        if let ([(reg, 1)], 0) = (&value.terms[..], value.constant) {
            return *reg;
        }
        // The variable part first, which other slots share.
        let shared = value.constant != 0 && value.terms.len() > 1;
        let terms = if shared { vec![(self.register(&value.split().0), 1)] } else { value.terms.clone() };
        let (inputs, weights): (Vec<_>, _) = terms.into_iter().unzip();
        self.pure(Action::Linear(weights, value.constant), Type::Int(self.range(value)), &inputs)
    }

    /// The same number, whose parts later steps do not see.
    pub fn as_one_term(&mut self, value: &Int) -> Int {
        if value.terms.is_empty() { value.clone() } else { Int::of(self.register(value)) }
    }

    /// The product of two numbers that are not negative.
    pub fn multiply(&mut self, a: &Int, b: &Int) -> Int {
        match (a.terms.is_empty(), b.terms.is_empty()) {
            (true, _) => b.times(a.constant),
            (_, true) => a.times(b.constant),
            _ => {
                let most = self.range(a)[1] * self.range(b)[1];
                let inputs = [self.register(a), self.register(b)];
                self.integer(Action::Product, [0, most], &inputs)
            }
        }
    }

    /// The quotient and the remainder of a number that is not negative.
    pub fn divide(&mut self, value: &Int, by: usize) -> [Int; 2] {
        let by = by as i64;
        let (whole, others) = value.terms.iter().partition(|(_, weight)| weight % by == 0);
        let mut rest = Int { terms: others, constant: value.constant.rem_euclid(by) };
        let mut whole = Int { terms: whole, constant: value.constant - rest.constant }.divided_exactly(by);
        if self.range(&rest)[0] < 0 {
            (rest, whole) = (value.clone(), Int::default());
        }
        let most = self.range(&rest)[1];
        if most < by {
            return [whole, rest];
        }
        let rest = [self.register(&rest)];
        let quotient = self.integer(Action::Quotient(by), [0, most / by], &rest);
        [whole + &quotient, self.integer(Action::Remainder(by), [0, by - 1], &rest)]
    }

    /// The same number, with each quotient and remainder that add up to their dividend replaced by it. So axes that
    /// continue each other in memory cost no division.
    pub(super) fn rejoined(&self, value: &Int) -> Int {
        let of_remainder = |&(remainder, weight): &(Reg, i64)| {
            let Op { action: Action::Remainder(by), inputs, .. } = &self.ops[remainder] else { return None };
            let is_quotient = |&&(reg, times): &&(Reg, i64)| {
                times == weight * by && self.ops[reg].action == Action::Quotient(*by) && self.ops[reg].inputs == *inputs
            };
            let &(quotient, _) = value.terms.iter().find(is_quotient)?;
            Some((Int::of(inputs[0]) - &Int::of(remainder) - &Int::of(quotient).times(*by)).times(weight))
        };
        match value.terms.iter().find_map(of_remainder) {
            Some(change) => self.rejoined(&(change + value)),
            None => value.clone(),
        }
    }

    pub fn at_most(&mut self, value: &Int, limit: usize) -> Int {
        let [low, high] = self.range(value);
        let limit = limit as i64;
        if high <= limit {
            return value.clone();
        }
        let value = self.register(value);
        self.integer(Action::AtMost(limit), [low.min(limit), limit], &[value])
    }

    /// A real from the tables that is a whole number up to `most`.
    pub fn whole(&mut self, real: Reg, most: usize) -> Int {
        self.integer(Action::Whole, [0, most as i64], &[real])
    }

    pub fn pick(&mut self, condition: Guard, yes: &Int, no: &Int) -> Int {
        match condition {
            Guard::Always => yes.clone(),
            Guard::Never => no.clone(),
            Guard::If(truth) => {
                let [a, b] = [self.range(yes), self.range(no)];
                let inputs = [truth, self.register(yes), self.register(no)];
                self.integer(Action::Select, [a[0].min(b[0]), a[1].max(b[1])], &inputs)
            }
        }
    }

    pub fn below(&mut self, value: &Int, limit: usize) -> Guard {
        let [low, high] = self.range(value);
        let limit = limit as i64;
        if high < limit || low >= limit {
            return if high < limit { Guard::Always } else { Guard::Never };
        }
        // In lowest terms, so that both reals of a pair have one guard.
        let (variable, constant) = value.split();
        let divisor = value.divisor();
        let variable = self.register(&variable.divided_exactly(divisor));
        Guard::If(self.pure(
            Action::Below((limit - constant + divisor - 1).div_euclid(divisor)),
            Type::Truth,
            &[variable],
        ))
    }

    /// Whether `value` is from `start` up to `end`.
    pub fn within(&mut self, value: &Int, start: usize, end: usize) -> Guard {
        let [early, in_time] = [start, end].map(|limit| self.below(value, limit));
        let started = self.not(early);
        self.and(started, in_time)
    }

    pub fn not(&mut self, guard: Guard) -> Guard {
        match guard {
            Guard::Always => Guard::Never,
            Guard::Never => Guard::Always,
            Guard::If(truth) => Guard::If(self.pure(Action::Not, Type::Truth, &[truth])),
        }
    }

    pub fn and(&mut self, a: Guard, b: Guard) -> Guard {
        match (a, b) {
            (Guard::Always, other) | (other, Guard::Always) => other,
            (Guard::If(a), Guard::If(b)) => Guard::If(self.pure(Action::And, Type::Truth, &[a, b])),
            _ => Guard::Never,
        }
    }
}
