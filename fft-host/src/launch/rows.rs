//! Checks each parameter that has rows, and finds the number of rows that they agree on.

use fft_device::internal::{Address, Geometry, MAX_VIEW_ROWS, feature, wide_align};
use fft_target::hardware::SECTOR_BYTES;

use super::needs::{Accumulation, Needs};
use super::order::{Period, Table};
use super::tiles::tiles_of;
use super::{Launch, RowParameter};
use crate::buffer::Slice;
use crate::error::Result;
use crate::fault::Region;
use crate::row_arguments::{ReadableRows, WritableRows};
use crate::sealed::Private;
use crate::view::{Fitted, View, whole_rows};

// The helpers are inlined, since copying a `Fitted` out of each is a large part of what a launch costs.
impl<'a> Launch<'a> {
    /// Takes a buffer for an `Input<T>`.
    pub fn input<T>(&mut self, rows: RowParameter, buffer: &'a impl ReadableRows<T>) -> Result<(Address<T>, Geometry)> {
        let (items, view) = buffer.parts(Private);
        // Rows past a stated number can be loaded too, and only a view says how many there are.
        let has_more = self.needs.stated.is_some_and(|stated| items.len / rows.len > stated);
        let fitted = self.fit(rows, &items, view.or(has_more.then(|| View::rows(rows.len))))?;
        match self.needs.stated {
            _ if fitted.geometry.features & feature::REPEATED != 0 => {
                self.note_table(Table { bytes: items.bytes().len(), period: Period::Rows(fitted.rows) });
                self.needs.repeated.push((rows.name, fitted.rows));
            }
            Some(stated) if fitted.rows > stated => {}
            _ => self.count(rows, &fitted)?,
        }
        Ok((self.read(rows.name, items)?, self.keep(rows, fitted.geometry)))
    }

    /// Takes a buffer for an `Output<T>` or an `Outputs<T, COUNT>`.
    pub fn output<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
    ) -> Result<(Address<T>, Geometry)> {
        let (address, fitted) = self.separate_rows(rows, buffer)?;
        self.count(rows, &fitted)?;
        Ok((address, self.keep_written(rows, fitted.geometry)))
    }

    /// Takes a buffer for an `InOut<T>`.
    pub fn in_out<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
    ) -> Result<(Address<T>, Geometry)> {
        let (address, fitted) = self.separate_rows(rows, buffer)?;
        if fitted.geometry.features & feature::REFLECTED != 0 {
            return Err(self.refused(rows, "is written in place, so its edges cannot reflect items of other frames"));
        }
        self.read(rows.name, buffer.parts(Private).0)?;
        self.count(rows, &fitted)?;
        Ok((address, self.keep(rows, fitted.geometry)))
    }

    /// Takes a buffer for a `Sum<T>`, and also gives the offset of its partial sums.
    pub fn sum<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
    ) -> Result<(Address<T>, Geometry, usize)> {
        let (address, fitted) = self.separate_rows(rows, buffer)?;
        if let (first, Accumulation::Sums { segments }) =
            *self.needs.accumulation.get_or_insert((rows.name, Accumulation::Sums { segments: fitted.rows }))
            && segments != fitted.rows
        {
            return Err(self.refused(rows, format_args!("has {} sums, and `{first}` has {segments}", fitted.rows)));
        }
        let offset = self.needs.sum_bytes;
        self.needs.sum_bytes += (rows.len * size_of::<T>()).next_multiple_of(16);
        self.needs.sum_len = self.needs.sum_len.max(rows.len);
        Ok((address, self.keep_written(rows, fitted.geometry), offset))
    }

    /// Takes a buffer for an `OverlapAdd<T>`.
    pub fn overlap_add<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
    ) -> Result<(Address<T>, Geometry)> {
        if let Some(tiles) = tiles_of(buffer) {
            return self.add_tiles(rows, buffer, tiles);
        }
        let (address, fitted) = self.written_rows(rows, buffer, |fitted| fitted.lines * fitted.geometry.line_len)?;
        let Fitted { geometry: Geometry { features, hop, len, .. }, lines, frames, .. } = fitted;
        let len = len as usize;
        let most = rows.len;
        if features & (feature::FRAMED | feature::SHIFTED) != feature::FRAMED {
            let kind = if rows.axes >= 1 << 2 { "from `View::tiles`" } else { "with `frames`" };
            return Err(
                self.refused(rows, format_args!("is an `OverlapAdd`, which needs a view {kind} and without `shifted`"))
            );
        }
        if !(hop..=most).contains(&len) {
            let cause = format_args!(
                "has frames of {len} items, and to add them that must be from their hop, {hop}, to the transform's {most}"
            );
            return Err(self.refused(rows, cause));
        }
        self.count(rows, &fitted)?;
        let first = self.needs.accumulation.map_or(rows.name, |(first, _)| first);
        let mut overlaps = (len - 1) / hop;
        match self.needs.accumulation.map(|(_, accumulation)| accumulation) {
            Some(Accumulation::Frames { lines: expected, .. }) if lines != expected => {
                return Err(self.refused(rows, format_args!("has {lines} clips, and `{first}` has {expected}")));
            }
            Some(Accumulation::Frames { overlaps: other, .. }) => overlaps = overlaps.max(other),
            Some(_) => return Err(self.refused(rows, format_args!("has frames, and `{first}` has tiles"))),
            None => {}
        }
        self.needs.accumulation = Some((first, Accumulation::Frames { lines, frames, overlaps }));
        let features = features + if len == most { hop as u32 * feature::HOP } else { 0 };
        Ok((address, self.keep_written(rows, Geometry { features, ..fitted.geometry })))
    }

    /// The number of rows in the launch.
    pub(super) fn rows(&self) -> Result<usize> {
        let Needs { stated, exact, repeated, accumulation, .. } = &self.needs;
        let rows = stated.or(exact.map(|(_, rows)| rows));
        let rows = rows.ok_or_else(|| self.invalid("no buffer gives the number of rows; call `launch_rows`".into()))?;
        let sums = accumulation.and_then(|(name, accumulation)| match accumulation {
            Accumulation::Sums { segments } => Some((name, segments)),
            Accumulation::Frames { .. } | Accumulation::Tiles { .. } => None,
        });
        if let Some((name, own)) = repeated.iter().chain(&sums).find(|&&(_, own)| !rows.is_multiple_of(own)) {
            return Err(
                self.invalid(format!("the launch has {rows} rows, which is no multiple of the {own} of `{name}`"))
            );
        }
        let group = self.kernel.group();
        if !rows.is_multiple_of(group) {
            return Err(self.invalid(format!("it has {rows} rows, and needs whole groups of {group}")));
        }
        if let Some((name, own)) = sums.filter(|&(_, own)| !(rows / own.max(1)).is_multiple_of(group)) {
            return Err(self
                .invalid(format!("each sum of `{name}` has {} rows, and needs whole groups of {group}", rows / own)));
        }
        if rows > MAX_VIEW_ROWS && (accumulation.is_some() || !self.variant.features.is_empty()) {
            return Err(
                self.invalid(format!("it has {rows} rows, and the limit with a view or a sum is {MAX_VIEW_ROWS}"))
            );
        }
        Ok(rows)
    }

    /// Rows to write, no two of which share an item.
    #[inline(always)]
    fn separate_rows<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
    ) -> Result<(Address<T>, Fitted)> {
        // Frames and tiles may lie in the edges, so they are not counted.
        let reached = |fitted: &Fitted| match fitted.geometry.features & (feature::FRAMED | feature::TILED) {
            0 => fitted.rows * rows.len.min(fitted.geometry.len as usize),
            _ => 0,
        };
        let (address, fitted) = self.written_rows(rows, buffer, reached)?;
        let Geometry { len, hop, .. } = fitted.geometry;
        if fitted.frames > 1 && hop < len as usize {
            let cause = format_args!(
                "is written, and its frames of {len} items overlap, {hop} apart; an `OverlapAdd<T>` adds them"
            );
            return Err(self.refused(rows, cause));
        }
        if tiles_of(buffer).is_some_and(|(tiles, counts)| tiles.overlapping(counts) != [1; 3]) && fitted.rows > 0 {
            return Err(self.refused(rows, "is written, and its tiles overlap; an `OverlapAdd<T>` adds them"));
        }
        Ok((address, fitted))
    }

    /// `reached` counts the items that are sure to be written.
    #[inline(always)]
    pub(super) fn written_rows<T>(
        &mut self,
        rows: RowParameter,
        buffer: &'a impl WritableRows<T>,
        reached: impl FnOnce(&Fitted) -> usize,
    ) -> Result<(Address<T>, Fitted)> {
        let (items, view) = buffer.parts(Private);
        let fitted = self.fit(rows, &items, view)?;
        if fitted.lines_overlap || fitted.geometry.features & feature::REPEATED != 0 {
            return Err(self.refused(rows, "is written, and its view has an item in more than one place"));
        }
        if fitted.columns {
            self.needs.bytes_across += 2 * size_of::<T>() * rows.len.min(fitted.geometry.len as usize);
            self.needs.ragged_columns |= !(fitted.geometry.stride * size_of::<T>()).is_multiple_of(SECTOR_BYTES);
        }
        let Geometry { features, len, before, stride, distance, hop, line_len, .. } = fitted.geometry;
        let layout = (
            [features, len, before],
            [stride, distance, hop, line_len, fitted.rows, rows.len],
            view.as_ref().and_then(View::as_tiles),
        );
        let bytes = items.bytes();
        let region = if reached(&fitted) == items.len { Region::whole(bytes) } else { Region::sparse(bytes, layout) };
        Ok((self.write(rows.name, items, region)?, fitted))
    }

    #[inline(always)]
    fn fit<T>(&mut self, rows: RowParameter, items: &Slice<T>, view: Option<View>) -> Result<Fitted> {
        self.variant.has_odd_start |= !items.bytes().addr().is_multiple_of(wide_align::<[T; 2]>());
        let items = items.len;
        let plain = |count| {
            let geometry = Geometry { len: rows.len as u32, ..Geometry::default() };
            Fitted { geometry, rows: count, lines: count, frames: 1, lines_overlap: false, columns: false }
        };
        let fitted = view.map_or_else(|| whole_rows(items, rows.len).map(plain), |view| view.fit(items));
        let mut fitted = fitted.map_err(|cause| self.refused(rows, cause))?;
        view.map_or(Ok(()), |view| self.check_axes(rows, &view, &fitted))?;
        let Geometry { features, len, distance, .. } = fitted.geometry;
        let all_used = self.needs.stated.is_none_or(|stated| stated.saturating_mul(rows.count) == fitted.rows);
        if features == feature::VIEW && len as usize == rows.len && distance == rows.len && all_used {
            fitted = plain(fitted.rows);
        }
        let bytes = size_of::<T>() * rows.len.min(len as usize);
        if fitted.columns {
            self.needs.bytes_across += bytes;
            self.needs.column_item = Some(self.needs.column_item.unwrap_or(usize::MAX).min(size_of::<T>()));
        } else {
            self.needs.bytes_along += bytes;
        }
        Ok(fitted)
    }

    #[inline(always)]
    fn keep(&mut self, rows: RowParameter, geometry: Geometry) -> Geometry {
        self.variant.features.extend((geometry.features != 0).then_some((rows.constant, geometry.features)));
        geometry
    }

    /// A store to an edge is dropped, whatever a load would see there.
    #[inline(always)]
    pub(super) fn keep_written(&mut self, rows: RowParameter, geometry: Geometry) -> Geometry {
        self.keep(rows, Geometry { features: geometry.features & !feature::REFLECTED, ..geometry })
    }

    #[inline]
    pub(super) fn count(&mut self, parameter: RowParameter, fitted: &Fitted) -> Result<()> {
        let RowParameter { name, count, .. } = parameter;
        if !fitted.rows.is_multiple_of(count) {
            let cause = format_args!("has {} rows, and needs {count} for each row of the launch", fitted.rows);
            return Err(self.refused(parameter, cause));
        }
        let rows = fitted.rows / count;
        let (source, expected) = match (self.needs.stated, *self.needs.exact.get_or_insert((name, rows))) {
            (Some(stated), _) => (None, stated),
            (None, (first, expected)) => (Some(first), expected),
        };
        if rows == expected {
            return Ok(());
        }
        let source = source.map_or("the launch".into(), |first| format!("`{first}`"));
        let mut cause = format!("{source} has {expected} rows and `{name}` has {rows}");
        if count > 1 {
            cause += &format!(" groups of {count}");
        }
        if fitted.geometry.features == 0 {
            let [needed, there] = [expected, rows].map(|rows| rows as u128 * (parameter.len * count) as u128);
            cause += &format!("; to match, `{name}` needs {needed} items, not {there}");
        }
        Err(self.invalid(cause))
    }

    pub(super) fn refused(&self, rows: RowParameter, cause: impl std::fmt::Display) -> crate::Error {
        self.invalid(format!("`{}` {cause}", rows.name))
    }
}
