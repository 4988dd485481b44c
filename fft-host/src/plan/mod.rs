//! Transforms and convolutions whose shape is known only at run time.

mod cache;
mod callback;
mod compiled;
mod contest;
mod database;
mod distributed;
mod ends;
mod ept_choice;
mod executable;
mod foreign;
mod interpreted;
mod planner;
mod query;
mod reals;
mod round_trip;
mod samples;
mod steps;
mod stored;
mod tuner;
mod typed;
mod untyped;

pub use database::{Database, add_job};
pub use distributed::{DistributedPlan, DistributedRoundTrip, ForeignBuffers, UntypedDistributedPlan};
pub use ends::{ArgumentsOf, CallbackArguments, PlanEnd, PlanItem, callback_arguments};
pub use ept_choice::EptChoice;
pub use foreign::{ForeignPlan, Pointers};
pub use planner::{Planner, UntypedPlanner};
pub use query::{Candidate, PassShape, candidates};
pub use round_trip::RoundTrip;
pub use tuner::Progress;
pub use typed::Plan;
pub use untyped::UntypedPlan;
