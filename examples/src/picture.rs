//! Draws a grid of values as a PNG, with labelled axes and a colour scale.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::colors::colormaps::ViridisRGB;

const SIZE: (u32, u32) = (1280, 680);
const SCALE_WIDTH: u32 = 130;

/// A quantity and its extent.
pub struct Axis<'a> {
    /// With its unit.
    pub label: &'a str,
    /// The values at the picture's edges.
    pub range: Range<f64>,
}

/// Values on a grid.
pub struct HeatMap<'a> {
    /// The heading.
    pub title: &'a str,
    /// The columns' axis.
    pub x: Axis<'a>,
    /// The axis within a column, from the bottom up.
    pub y: Axis<'a>,
    /// The values' axis. Those outside it take the colour of its ends.
    pub colour: Axis<'a>,
    /// Each has the same length.
    pub columns: &'a [Vec<f32>],
}

impl HeatMap<'_> {
    /// Where a pixel covers several values it shows the greatest, so that no peak is lost.
    pub fn save(&self, path: &Path) -> Result<()> {
        plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| anyhow!("the built-in font is damaged"))?;
        let mut pixels = vec![u8::MAX; (3 * SIZE.0 * SIZE.1) as usize];
        {
            let whole = BitMapBackend::with_buffer(&mut pixels, SIZE).into_drawing_area();
            let (map, scale) = whole.titled(self.title, ("sans-serif", 24))?.split_horizontally(SIZE.0 - SCALE_WIDTH);
            self.panel(&map, Some(&self.x), &self.y, self.columns)?;
            let Range { start, end } = self.colour.range;
            let ramp = (0..256).map(|step| (start + (end - start) * f64::from(step) / 255.0) as f32).collect();
            self.panel(&scale, None, &self.colour, &[ramp])?;
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, SIZE.0, SIZE.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        crate::output::write(path, &file)
    }

    fn panel(
        &self,
        area: &DrawingArea<BitMapBackend, Shift>,
        x: Option<&Axis>,
        y: &Axis,
        columns: &[Vec<f32>],
    ) -> Result<()> {
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .x_label_area_size(48)
            .y_label_area_size(80)
            .build_cartesian_2d(x.map_or(0.0..1.0, |x| x.range.clone()), y.range.clone())?;
        let mut axes = chart.configure_mesh();
        axes.disable_mesh().label_style(("sans-serif", 17)).y_desc(y.label);
        match x {
            Some(x) => axes.x_desc(x.label).draw()?,
            None => axes.disable_x_axis().draw()?,
        }

        let plot = chart.plotting_area().strip_coord_spec();
        let (width, height) = plot.dim_in_pixel();
        let Range { start, end } = self.colour.range;
        for (across, up) in (0..width).flat_map(|across| (0..height).map(move |up| (across, up))) {
            let values = share(columns, across, width).iter().flat_map(|column| share(column, up, height));
            let level = (f64::from(values.copied().fold(f32::MIN, f32::max)) - start) / (end - start);
            plot.draw_pixel((across as i32, (height - 1 - up) as i32), &ViridisRGB::get_color(level.clamp(0.0, 1.0)))?;
        }
        Ok(())
    }
}

/// The items under one of `pixels`: at least one.
fn share<T>(items: &[T], pixel: u32, pixels: u32) -> &[T] {
    let [start, end] = [pixel, pixel + 1].map(|edge| edge as usize * items.len() / pixels as usize);
    &items[start..end.max(start + 1)]
}
