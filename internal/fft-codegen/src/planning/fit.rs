//! Makes the choices that the user left open, and holds the rules about what fits a block.

use fft_target::hardware::{MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, TENSOR_CORE_ROWS, WARP_THREADS, thread_registers};
use fft_target::{Exec, Hardware, RealMode};

use crate::options::config::{Body, Config, MAX_STATED_EPT};
use crate::options::diagnosis::{Edit, Error, Site};
use crate::options::settings::Setting;
use crate::planning::cards::limiting_card;
use crate::planning::cluster::Cluster;
use crate::planning::cost::Pricing;
use crate::planning::defaults;
use crate::planning::plan::Plan;
use crate::planning::recipe::{Algorithm, Recipe};
use crate::planning::rules::{self, UNSUPPORTED};
use crate::planning::{ranking, sketch};

/// Why a block cannot be as asked.
pub(crate) struct Misfit {
    cause: String,
    /// The options that bear on it. The first that is stated takes the blame.
    options: &'static [&'static str],
}

impl Plan {
    /// Plans a description, or reports its mistakes.
    pub fn new(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        Self::for_body(settings, Body::Straight)
    }

    /// Plans the one transform of a kernel that has this body.
    pub fn for_body(settings: &[Setting], body: Body) -> Result<Self, Vec<Error>> {
        Self::checked(settings, true, body)
    }

    /// Plans a description for a hand-written kernel, whose launch has no clusters.
    pub fn without_cluster(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        Self::checked(settings, false, Body::Straight)
    }

    fn checked(settings: &[Setting], on_function: bool, body: Body) -> Result<Self, Vec<Error>> {
        let attempt = |settings: &[Setting]| {
            let config = defaults::with_body(rules::read(settings, on_function)?, body);
            plan(&config, settings).map_err(|error| vec![error])
        };
        attempt(settings).map_err(|mut errors| {
            if let [only] = &mut errors[..] {
                only.verify_fixes(settings, |fixed| attempt(fixed).err().unwrap_or_default());
            }
            errors
        })
    }
}

/// The planner's favourite among the plans that keep every stated option.
fn plan(config: &Config, settings: &[Setting]) -> Result<Plan, Error> {
    best(config).map_err(|Misfit { cause, options }| {
        let position = |option: &&str| settings.iter().position(|setting| setting.name == *option);
        let site = options.iter().find_map(position).map_or(Site::Description, Site::Value);
        let mut fixes: Vec<Edit> =
            options.iter().filter_map(|option| nearest_that_fits(config, settings, option)).collect();
        if fixes.is_empty() {
            // Two options are at odds with the size. Without them all, the planner finds a way.
            let stated = options.iter().chain(&["ept", "ffts_per_block", "block_dim", "group"]).find_map(position);
            fixes.extend(stated.map(|index| Edit::remove(settings, index)));
        }
        Error::new(site, format!("{UNSUPPORTED}: {cause}"), fixes)
    })
}

pub(crate) fn if_possible(config: &Config) -> Option<Plan> {
    best(config).ok()
}

/// Changes one stated option as little as makes the block fit.
fn nearest_that_fits(config: &Config, settings: &[Setting], option: &str) -> Option<Edit> {
    let fits = |change: &dyn Fn(&mut Config)| {
        let mut changed = config.clone();
        change(&mut changed);
        best(&changed).is_ok()
    };
    let value = match option {
        "ept" => epts_near(config.ept?, config).find(|&ept| fits(&|config| config.ept = Some(ept)))?,
        "group" if config.ffts_per_block.is_none() => {
            let fewer: Vec<usize> = (2..config.group?).collect();
            *fewer[..fewer.partition_point(|&rows| fits(&|config| config.group = Some(rows)))].last()?
        }
        "ffts_per_block" => {
            let step = config.group.unwrap_or(1);
            let fewer: Vec<usize> = (step..config.ffts_per_block?).step_by(step).collect();
            *fewer[..fewer.partition_point(|&rows| fits(&|config| config.ffts_per_block = Some(rows)))].last()?
        }
        "block_dim" => config.block_dim.and(best(&Config { block_dim: None, ..config.clone() }).ok())?.block_threads(),
        "real_mode" => {
            let other = if config.real_mode? == RealMode::Folded { RealMode::Normal } else { RealMode::Folded };
            return fits(&|config| config.real_mode = Some(other)).then(|| Edit::set(settings, option, other));
        }
        "sm" if fits(&|config| config.sm = None) => {
            return settings.iter().position(|setting| setting.name == "sm").map(|index| Edit::remove(settings, index));
        }
        _ => return None,
    };
    Some(Edit::set(settings, option, value))
}

/// Every `ept` that makes a difference: `ept` itself, the greater ones, and then the lesser.
fn epts_near(ept: usize, config: &Config) -> impl Iterator<Item = usize> + use<> {
    (ept.ilog2()..=config.max_ept().max(ept).ilog2()).chain((1..ept.ilog2()).rev()).map(|bits| 1 << bits)
}

fn best(config: &Config) -> Result<Plan, Misfit> {
    if config.is_tile() { best_tile(config) } else { best_row(config) }
}

fn best_tile(config: &Config) -> Result<Plan, Misfit> {
    let rows = config.least_rows();
    if config.exec == Exec::Cluster && rows > 1 {
        return Err(Misfit { cause: format!("a cluster has one tile, not {rows}"), options: &["ffts_per_block"] });
    }
    let Some(sketches) = sketch::best(std::slice::from_ref(config)) else {
        let tiles = if rows == 1 { "this tile".into() } else { format!("{rows} of these tiles") };
        let cause = format!("with the stated options, there are too few threads or registers for {tiles}");
        return Err(Misfit { cause, options: &["ffts_per_block", "group", "block_dim", "ept"] });
    };
    fill_block(config, |parts, room| sketches[0].one_row(parts, room))
}

fn best_row(config: &Config) -> Result<Plan, Misfit> {
    let in_one_thread = config.exec == Exec::Thread || defaults::takes_one_thread(config);
    let most_chosen = if config.body == Body::OnlyTransforms { MAX_STATED_EPT } else { config.max_ept() };
    let most_ept = if in_one_thread { config.size } else { config.ept.unwrap_or(most_chosen) };
    // A folded thread holds ept / 2 complex values, and the smallest butterfly takes two.
    let can_fold = |ept| config.is_real() && config.size.is_multiple_of(2) && (ept >= 4 || config.size == 2);
    let must_fold = config.real_mode == Some(RealMode::Folded);
    if must_fold && !can_fold(most_ept) {
        let need = if config.size % 2 == 1 { "an even `size`" } else { "an `ept` of 4 or more" };
        return Err(Misfit { cause: format!("`real_mode = folded` needs {need}"), options: &["real_mode", "ept"] });
    }
    let folds = |ept| can_fold(ept) && config.real_mode != Some(RealMode::Normal);
    let points = |ept| config.size >> u32::from(folds(ept));

    let candidates: Vec<(Recipe, bool)> = if in_one_thread {
        vec![(Recipe { radices: vec![points(most_ept)], ..Recipe::direct(points(most_ept), 1) }, folds(most_ept))]
    } else if config.size.is_power_of_two() {
        let epts = epts_near(config.ept.unwrap_or_else(|| defaults::ept(config)), config);
        let epts = epts.take(if config.ept.is_some() { 1 } else { usize::MAX }).map(|ept| ept.min(config.size));
        let recipe = |ept| Recipe::direct(points(ept), config.size / ept);
        epts.filter(|&ept| !must_fold || folds(ept)).map(|ept| (recipe(ept), folds(ept))).collect()
    } else {
        let folded = folds(most_ept);
        let mut recipes = ranking::ranked(
            points(most_ept),
            most_ept >> u32::from(folded),
            Pricing { precision: config.precision, body: config.body },
            config.is_real() && config.size % 2 == 1,
        );
        let group = config.group.filter(|&group| group >= TENSOR_CORE_ROWS);
        let lacks_a_warp = |recipe: &Recipe| group.is_some_and(|group| group * recipe.threads < WARP_THREADS);
        recipes.sort_by_key(|recipe| (!has_stated_ept(config, recipe, folded), lacks_a_warp(recipe)));
        let passed_over = config.variation.rank.min(recipes.len().saturating_sub(1));
        recipes.into_iter().skip(passed_over).map(|recipe| (recipe, folded)).collect()
    };
    let attempt = |(recipe, folded): (Recipe, bool)| with_recipe(config, &spread(config, recipe)?, folded);
    let mut attempts = candidates.into_iter().map(attempt);
    let Some(favourite) = attempts.next() else {
        let cause = format!("{} fits a block only with an `ept` of 4 or more, which lets it fold", config.size);
        return Err(Misfit { cause, options: &["ept"] });
    };
    favourite.or_else(|misfit| attempts.find_map(Result::ok).ok_or(misfit))
}

/// An `ept` that fills the threads exactly is taken as it is, so that each in a list gives another kernel.
pub(crate) fn has_stated_ept(config: &Config, recipe: &Recipe, folded: bool) -> bool {
    let whole = recipe.algorithm == Algorithm::Direct && (recipe.one_sided || folded || !config.is_real());
    whole && config.ept.is_some_and(|ept| ept * recipe.threads == config.size)
}

/// Gives the row's threads their blocks.
fn spread(config: &Config, recipe: Recipe) -> Result<Recipe, Misfit> {
    let size = config.size;
    let threads = recipe.threads;
    let in_cluster = config.exec == Exec::Cluster;
    let (whole, least, most) = if in_cluster {
        ("cluster", 2 * WARP_THREADS, MAX_CLUSTER_BLOCKS * MAX_BLOCK_THREADS)
    } else {
        ("block", 1, MAX_BLOCK_THREADS)
    };
    if !(least..=most).contains(&threads) {
        let sum = format!("{size} / {} = {threads} threads", size.div_ceil(threads));
        let limit = if threads < least { format!("least {least}") } else { format!("most {most}") };
        return Err(Misfit { cause: format!("a row needs {sum}, and a {whole} has at {limit}"), options: &["ept"] });
    }
    if !in_cluster {
        return Ok(recipe);
    }
    if let Some(rows) = config.ffts_per_block.filter(|&rows| rows > 1) {
        return Err(Misfit { cause: format!("a cluster has one row, not {rows}"), options: &["ffts_per_block"] });
    }
    let blocks = (recipe.length / defaults::cluster_block_points(config.precision)).max(threads / MAX_BLOCK_THREADS);
    Ok(Recipe {
        cluster: Cluster::new(
            blocks.clamp(2, MAX_CLUSTER_BLOCKS),
            recipe.length,
            recipe.length / threads,
            config.is_real(),
        ),
        ..recipe
    })
}

fn with_recipe(config: &Config, recipe: &Recipe, folded: bool) -> Result<Plan, Misfit> {
    // Before the search for a layout, which takes longer.
    check_threads(config, config.least_rows(), recipe.threads / recipe.cluster.blocks)?;
    fill_block(config, |parts, _| Plan::one_row(config, recipe, folded, parts))
}

/// Gives a block its rows. `one_row` plans one for a number of parts, and for the bytes that it may pad to.
pub(crate) fn fill_block(config: &Config, one_row: impl Fn(usize, usize) -> Plan) -> Result<Plan, Misfit> {
    // Where a group is too large for the cards that `sm` names, its values cross shared memory a part at a time.
    let shared_limit = limiting_card(config.sm).shared_bytes;
    let group = config.group.unwrap_or(1);
    let room = shared_limit / config.least_rows();
    let mut least = one_row(1, room).with_rows(group);
    while least.shared_bytes() > shared_limit && least.value_parts < least.most_value_parts() {
        least = one_row(2 * least.value_parts, room).with_rows(group);
    }

    let whole_groups = |rows: usize| (rows - rows % group).max(group);
    let wanted = config.block_dim.map_or(least.suggested_ffts_per_block(), |threads| threads / least.row_threads);
    let mut plan = least.with_rows(config.ffts_per_block.unwrap_or(whole_groups(wanted)));
    if config.ffts_per_block.is_none() && plan.shared_bytes() > shared_limit {
        let rows = shared_limit * plan.ffts_per_block / plan.shared_bytes();
        plan = plan.with_rows(whole_groups(rows));
    }
    check_memory(&plan).map(|()| plan)
}

fn misfit(cause: String, options: &'static [&'static str]) -> Result<(), Misfit> {
    Err(Misfit { cause, options })
}

fn count_rows(rows: usize) -> String {
    if rows == 1 { "1 row".into() } else { format!("{rows} rows") }
}

fn check_threads(config: &Config, rows: usize, row_threads: usize) -> Result<(), Misfit> {
    let threads = rows * row_threads;
    let sum = format!("{} × {row_threads} = {threads} threads", count_rows(rows));
    if threads > MAX_BLOCK_THREADS {
        return misfit(
            format!("it needs {sum}, and a block has at most {MAX_BLOCK_THREADS}"),
            &["ffts_per_block", "group", "ept"],
        );
    }
    if let Some(block_dim) = config.block_dim.filter(|&block_dim| block_dim < threads) {
        return misfit(
            format!("it needs {sum}, and `block_dim` is {block_dim}"),
            &["block_dim", "ffts_per_block", "group", "ept"],
        );
    }
    Ok(())
}

pub(crate) fn check_memory(plan: &Plan) -> Result<(), Misfit> {
    let config = &plan.config;
    let rows = plan.ffts_per_block;
    let bytes = plan.shared_bytes();
    let Hardware { shared_bytes: limit, sm: card, .. } = limiting_card(config.sm);
    if bytes > limit {
        let there = match config.sm {
            None => format!("no card has over {limit}"),
            Some(sm) if sm >= card => format!("sm_{sm} has {limit}"),
            Some(sm) => format!("`sm = {sm}` includes sm_{card}, which has {limit}"),
        };
        let cause =
            format!("it needs {} × {} = {bytes} bytes of shared memory, and {there}", count_rows(rows), bytes / rows);
        return misfit(cause, &["ffts_per_block", "group", "sm"]);
    }

    let data = plan.data_registers();
    let registers = thread_registers(plan.block_threads(), 1);
    if data >= registers {
        let values = plan.storage();
        let threads = plan.block_threads();
        let sum = format!("{values} values × {} = {data} registers", data / values);
        let cause = format!("a thread's data takes {sum}, and in a block of {threads} it has {registers} in all");
        return misfit(cause, &["ept", "ffts_per_block", "group", "block_dim"]);
    }
    Ok(())
}
