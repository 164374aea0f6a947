//! Stage 1 on the CPU: a model's plan with its weights, ready to run on one cascade after another.

mod plan;
mod run;
mod twins;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use plan::Plan;
pub use run::{Embedded, Evidence, Output, Scratch};

use crate::features::WIDTH;
use crate::kernels::dense::{Base, Linear};
use crate::kernels::{Aligned, Level, Matrix};
use crate::tensors::Tensor;
use plan::{Step, Value};
use rumortrace_core::error::Error;

/// What the rows of a value stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rows {
    Nodes,
    /// The distinct sets of neighbours.
    Neighbourhoods,
    /// The whole cascade, or a weight.
    Whole,
}

enum Home {
    Constant(Aligned),
    /// The cascade's own rows of features.
    Features,
    /// A scratch buffer, which a later step takes over once this value has been read for the last time.
    Buffer(usize),
}

struct Layout {
    rows: Rows,
    width: usize,
    home: Home,
}

pub struct Network {
    plan: Plan,
    /// For each step.
    layouts: Vec<Layout>,
    buffers: usize,
    level: Level,
    /// Tells this network's `Embedded` texts from another's.
    id: u64,
}

impl Network {
    pub fn new<'a>(plan: Plan, weights: impl Fn(&str) -> Option<&'a Tensor>) -> Result<Self, Error> {
        static MADE: AtomicU64 = AtomicU64::new(1);
        let mut last_read = vec![0; plan.steps.len()];
        for (place, step) in plan.steps.iter().enumerate() {
            step.operands().into_iter().for_each(|value| last_read[value] = place);
        }
        plan.absent.into_iter().chain([plan.scores]).for_each(|value| last_read[value] = usize::MAX);

        let (level, mut layouts) = (Level::new(), Vec::<Layout>::new());
        // For each buffer, the last step that reads what it holds.
        let mut busy: Vec<usize> = Vec::new();
        for (place, step) in plan.steps.iter().enumerate() {
            let misfit = || Error::Argument(format!("the model's weights do not fit its step {step:?}"));
            let (rows, width, home) = lay_out(step, &layouts, &weights, level).ok_or_else(misfit)?;
            let home = home.unwrap_or_else(|| {
                let free = busy.iter().position(|&until| until < place).unwrap_or(busy.len());
                busy.resize(busy.len().max(free + 1), 0);
                busy[free] = last_read[place].max(place);
                Home::Buffer(free)
            });
            layouts.push(Layout { rows, width, home });
        }
        Ok(Self { plan, layouts, buffers: busy.len(), level, id: MADE.fetch_add(1, Relaxed) })
    }

    /// How many given numbers it reads for each node.
    pub fn extra_width(&self) -> usize {
        self.plan.steps.iter().map(|step| if let Step::Inputs { extra, .. } = step { *extra } else { 0 }).sum()
    }
}

/// A step's rows and width, and its home unless that is a buffer. `None` if its operands do not fit.
fn lay_out<'a>(
    step: &Step,
    before: &[Layout],
    weights: impl Fn(&str) -> Option<&'a Tensor>,
    level: Level,
) -> Option<(Rows, usize, Option<Home>)> {
    let constant = |value: Value| match &before[value].home {
        Home::Constant(values) => Some(Matrix { values, width: before[value].width }),
        _ => None,
    };
    Some(match *step {
        Step::Weight { ref name } => {
            let tensor = weights(name)?;
            (Rows::Whole, *tensor.shape.last()?, Some(Home::Constant(tensor.floats()?)))
        }
        Step::Inputs { ref columns, content, extra } => {
            let is_whole = columns.iter().copied().eq(0..WIDTH) && content + extra == 0;
            (content == 0 || content.is_power_of_two()).then_some(())?;
            (Rows::Nodes, columns.len() + content + extra, is_whole.then_some(Home::Features))
        }
        Step::Words { table } => (Rows::Nodes, constant(table).filter(|it| it.rows().is_power_of_two())?.width, None),
        Step::Linear { x, weight, base, relu } => {
            let weight = constant(weight).filter(|weight| weight.rows() == before[x].width)?;
            let fits = |base: &Layout| {
                base.width == weight.width
                    && (before[x].rows == Rows::Nodes || base.rows == Rows::Whole || base.rows == before[x].rows)
            };
            base.is_none_or(|base| fits(&before[base])).then_some(())?;
            let folded = constant(x).filter(|_| base.is_none()).map(|x| {
                let mut product = Aligned::default();
                let out = product.reuse(x.rows() * weight.width);
                Linear { x, weight, base: Base::Zero, relu }.run(level, &mut Vec::new(), out);
                Home::Constant(product)
            });
            (before[x].rows, weight.width, folded)
        }
        Step::NeighbourMean { x } => (Rows::Neighbourhoods, before[x].width, None),
        Step::Convolve { x, .. } | Step::Attend { x, .. } | Step::Shares { x, .. } => {
            (Rows::Nodes, before[x].width, None)
        }
        Step::Pool { x, .. } => (Rows::Whole, before[x].width, None),
    })
}
