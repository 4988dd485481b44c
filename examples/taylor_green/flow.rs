//! One rank's part of an incompressible flow in a periodic cube of side 2π, by the pseudo-spectral method.

use std::ops::Range;

use fft_kernel::{Buffer, Communicator, Complex, Distributed, DistributedPlan, Error, Norm, Transform};

use crate::kernels::{Own, Stage, advanced, advection, spectrum, vortex};

pub struct Flow {
    communicator: Communicator,
    viscosity: f64,
    to_space: DistributedPlan<spectrum::Callback, f64>,
    advance: DistributedPlan<advection::Callback, advanced::Callback>,
    points: Own,
    bins: Own,
    /// The velocity's spectrum, and that of the two stages within a step.
    fields: [Buffer<Complex<f64>>; 3],
    velocity: Buffer<f64>,
    vorticity: Buffer<f64>,
}

fn own(side: usize, ranges: &[Range<usize>]) -> Own {
    Own { side, start: [0, 1, 2].map(|axis| ranges[axis].start), len: [0, 1, 2].map(|axis| ranges[axis].len()) }
}

fn part(component: usize, len: usize) -> Range<usize> {
    component * len..(component + 1) * len
}

impl Flow {
    /// The Taylor–Green vortex at its start. No work needs the spectrum's own order, so it stays transposed.
    pub fn new(communicator: Communicator, side: usize, viscosity: f64) -> Result<Self, Error> {
        let device = communicator.device();
        let [forward, inverse] = [Transform::r2c, Transform::c2r]
            .map(|kind| Distributed::pencils(kind(&[side; 3]).norm(Norm::Forward)).transposed());
        let start = DistributedPlan::<vortex::Callback, Complex<f64>>::new(&communicator, &forward)?;
        let points = own(side, start.input_box());
        let spectra = || device.zeros(3 * start.output_len());
        let mut fields = [spectra()?, spectra()?, spectra()?];
        let velocity = device.zeros(3 * start.input_len())?;
        for component in 0..3 {
            // A load's callback makes its items, so any input of the right length will do.
            let unread = velocity.slice(..start.input_len())?;
            let bins = fields[0].slice_mut(part(component, start.output_len()))?;
            start.run_with(device, unread, bins, vortex::with(points, component), ())?;
        }
        Ok(Self {
            viscosity,
            to_space: DistributedPlan::new(&communicator, &inverse)?,
            advance: DistributedPlan::new(&communicator, &forward)?,
            points,
            bins: own(side, start.output_box()),
            fields,
            vorticity: device.zeros(velocity.len())?,
            velocity,
            communicator,
        })
    }

    /// A step of the third-order Runge–Kutta method of Shu and Osher. It gives the dissipation at its start.
    pub fn step(&mut self, time_step: f64) -> Result<f64, Error> {
        self.evaluate(0)?;
        let squares = self.vorticity.download()?.iter().map(|w| w * w).sum();
        let dissipation = self.viscosity * self.communicator.sum(&[squares])?[0] / self.points.side.pow(3) as f64;
        self.advance(0, 1, 0.0, time_step)?;
        self.evaluate(1)?;
        self.advance(1, 2, 0.75, time_step)?;
        self.evaluate(2)?;
        self.advance(2, 1, 1.0 / 3.0, time_step)?;
        self.fields.swap(0, 1);
        Ok(dissipation)
    }

    /// Finds a field's velocity and vorticity at each point.
    fn evaluate(&mut self, field: usize) -> Result<(), Error> {
        let field = &self.fields[field];
        let unread = field.slice(..self.to_space.input_len())?;
        for component in 0..6 {
            let vectors = if component < 3 { &mut self.velocity } else { &mut self.vorticity };
            let points = vectors.slice_mut(part(component % 3, self.to_space.output_len()))?;
            self.to_space.run_with(
                self.communicator.device(),
                unread,
                points,
                spectrum::with(field, self.bins, component),
                (),
            )?;
        }
        Ok(())
    }

    /// Makes the next field of the one that has just been evaluated.
    fn advance(&mut self, from: usize, to: usize, kept: f64, time_step: f64) -> Result<(), Error> {
        let [start, first, second] = &mut self.fields;
        let (next, other) = if to == 1 { (first, second) } else { (second, first) };
        let field = if from == 0 { &*start } else { &*other };
        let stage = Stage { kept, time_step, viscosity: self.viscosity };
        for component in 0..3 {
            self.advance.run_with(
                self.communicator.device(),
                self.velocity.slice(..self.advance.input_len())?,
                next.slice_mut(part(component, self.advance.output_len()))?,
                advection::with(&self.velocity, &self.vorticity, self.points, component),
                advanced::with(&*start, field, self.bins, stage, component),
            )?;
        }
        Ok(())
    }
}
