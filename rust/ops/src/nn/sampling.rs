//! Ops that read an image or a point cloud at places that another input gives.

use opwright_ir::{Dim, Dims, Format, List};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::axes::with_known_rank;
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op(
        "GridSampler2D(x, grid: f16|f32|f64; interpolation_mode: string = 'bilinear', \
         padding_mode: string = 'zeros', align_corners: bool = false) -> y: x",
        grid_sample_image,
    ),
    op(
        "ROIAlign(features, rois: f16|f32, rois_n?: i32; spatial_scale: float, \
         pooled_height: int, pooled_width: int, sample_num: int = 2, roi_end_mode: int = 1, \
         pool_mode: string = 'avg') -> y: features",
        roi_align,
    ),
    rule("CropAndResize CropAndResizeD", |op, out| {
        crops(op, out, "x[r, h, w, c]", "x[r, c, h, w]")
    }),
    rule("CropAndResizeV2", |op, out| crops(op, out, "@dtype[r, h, w, c]", "@dtype[r, c, h, w]")),
    shaped!(
        "CropAndResizeGradBoxes",
        "grads[r, _, _, _] images[_, _, _, _] boxes[r, 4] box_index[r] => float32[r, 4]",
    ),
    shaped!(
        "CropAndResizeGradImage",
        "grads[r, _, _, _] boxes[r, 4] box_index[r] $image_size[n, h, w, c] => @T[n, h, w, c]",
    ),
    shaped!(
        "ExtractGlimpse ExtractGlimpseV2",
        "x|input[n, _, _, c] $size[h, w] offsets[n, 2] -> x|input[n, h, w, c]",
    ),
    rule("ROIPooling", |op, out| pooled_regions(op)?.give(out, "x[r, c, @pooled_h, @pooled_w]")),
    rule("RoiPoolingWithArgMax", |op, out| {
        let results = "x[r, c, @pooled_h, @pooled_w] int32[r, c, @pooled_h, @pooled_w]";
        pooled_regions(op)?.give(out, results)
    }),
    shaped!("RoiPoolingGradWithArgMax", "grad|x|argmax[_, _, _, _] rois[_, _] -> x"),
    shaped!("RoiAlignRotated", "x[_, _, _, c] rois[_, r] -> x[r, @pooled_h, @pooled_w, c]"),
    shaped!("ROIAlignGrad", "@xdiff_shape[..image] -> ydiff[..image]"),
    shaped!(
        "RoiExtractor",
        "features[_, c, _, _] rois[r, 5] -> features[r, c, @pooled_height, @pooled_width]",
    ),
    shaped!(
        "PSROIPooling PSROIPoolingV2",
        "x[_, _, _, _] rois[b, 5, r] -> x[b * r, @output_dim, @group_size, @group_size]",
    ),
    rule("AffineGrid", affine_grid),
    rule("GridSample GridSampler3D", grid_sample),
    shaped!("GridSampler2DGrad", "grad|x|grid[_, _, _, _] -> x grid"),
    shaped!("GridSampler3DGrad", "grad|x|grid[_, _, _, _, _] -> x grid"),
    shaped!("GridUnnormal", "grid|assist[n, h, w, 2] -> grid int32[..grid]"),
    shaped!("IMGWarpResize", "img[n, 4, c, h, w] warp_index[n, 2, h, w] -> img[n, c, h, w]"),
    shaped!("IMGWarpOffsets", "images[n, _, _, 3] offsets[n, 4, h, w] -> images[n, 4, h, w, 3]"),
    rule("ImageProjectiveTransform ImageProjectiveTransformV2", |op, out| {
        // One transform may serve all images.
        let rule = "images[n, _, _, c] transforms[_, 8] $output_shape[h, w] -> images[n, h, w, c]";
        follow(op, out, rule)
    }),
    shaped!("BackgroundReplace", "-> bkg"),
    shaped!("BlendImagesCustom", "-> frame"),
    shaped!("MrgbaCustom", "-> rgb"),
    shaped!("BlendFaceBgPartTwo", "acc_face|acc_mask|max_mask|bg_img[h, w, c] -> acc_face"),
    shaped!(
        "ThreeInterpolate",
        "features[b, _, c] idx|weight[b, n, 3] => features|weight[b, n, c]"
    ),
    shaped!("ThreeInterpolateBackward", "grad_x[b, c, n] idx|weight[b, n, 3] -> grad_x[b, c, @m]"),
    shaped!("BallQuery", "xyz[b, 3, _] center_xyz[m, b, 3] => int32[m, b, @sample_num]"),
    shaped!("StackGroupPoints", "features[_, c] indices[m, samples] -> features[m, c, samples]"),
    shaped!("PointsInPolygons", "points[n, _] polygons[_, m] -> points[n, m]"),
    shaped!("ChamferDistance", "xyz1[_, b, n] -> xyz1[b, n]*2 int32[b, n]*2"),
    shaped!(
        "ChamferDistanceGrad",
        "xyz1|xyz2[b, n, 2] idx1|idx2|grad_dist1|grad_dist2[b, n] -> xyz1 xyz2",
    ),
    shaped!(
        "MultiScaleDeformableAttentionGrad",
        "value[_, _, _, _] sampling_locations[a, b, c, d, _, e] \
         -> value sampling_locations value[a, b, c, d, e]",
    ),
];

fn crops(op: &Op, out: &mut Outputs, last: &'static str, first: &'static str) -> Outcome {
    let (image, result) = match op.input("x")?.format() {
        Format::NCHW => ("x[_, c, _, _]", first),
        _ => ("x[_, _, _, c]", last),
    };
    let size = if op.optional("crop_size").is_some() { "crop_size[2]" } else { "" };
    Shapes::of(op, image)?.and(size)?.and("boxes[r, 4] @crop_size[h, w]")?.give(out, result)
}

/// Caffe's regions come in a batch, and a fusion pass settles how many results they give.
fn pooled_regions<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let regions = if rank_of(op, "rois") == Some(3) { "rois[_, 5, _]" } else { "rois[r, 5]" };
    Ok(Shapes::of(op, "x[_, c, _, _]")?.and(regions)?.keeping_ranks())
}

/// Toolkits differ on whether the places of the grid keep their own axes.
fn affine_grid(op: &Op, out: &mut Outputs) -> Outcome {
    let shapes = Shapes::of(op, "theta[n, axes, axes + 1]")?;
    let sizes = match shapes.size("axes") {
        axes if axes == Dim::fixed(2) => "$output_size[n, _, _, _]",
        axes if axes == Dim::fixed(3) => "$output_size[n, _, _, _, _]",
        _ => "",
    };
    shapes.and(sizes)?.give(out, "theta[*]")
}

fn grid_sample(op: &Op, out: &mut Outputs) -> Outcome {
    let is_flat = op.prototype.attr("channel_last").is_some() && rank_of(op, "x") != Some(5);
    let is_last =
        op.input("x")?.format() == Format::NDHWC || op.string("data_format") == Ok("NDHWC");
    let rule = match (is_flat, is_last) {
        (true, _) if rank_of(op, "x").is_none() => "-> x[*]",
        (true, _) if op.bool("channel_last")? => "x[n, _, _, c] grid[n, h, w, 2] -> x[n, c, h, w]",
        (true, _) => "x[n, c, _, _] grid[n, h, w, 2] -> x[n, c, h, w]",
        (false, false) => "x[n, c, _, _, _] grid[n, d, h, w, 3] -> x[n, c, d, h, w]",
        // Only GridSampler3D gives its result the format of `x`.
        _ if op.prototype.attr("data_format").is_some() => {
            "x[n, _, _, _, c] grid[n, d, h, w, 3] -> x[n, d, h, w, c]"
        }
        _ => "x[n, _, _, _, c] grid[n, d, h, w, 3] -> x[n, c, d, h, w]",
    };
    follow(op, out, rule)
}

fn grid_sample_image(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, grid) = (op.input("x")?, op.input("grid")?);
    let y = out.push(x.dtype());
    let [batch, channels, ..] = with_known_rank::<4>(x)?;
    let found @ [grids, height, width, coordinates] = with_known_rank(grid)?;
    let Some(batch) = batch.unify(grids).filter(|_| coordinates.admits(2)) else {
        refuse!([grid, x], "expected {grid} to be [{batch}, H, W, 2], found {}", List(&found));
    };
    // Later toolkits also take channels last.
    let dims = match x.format().axes() {
        Some("NHWC") => [batch, height, width, x.dims()?[3]],
        _ => [batch, channels, height, width],
    };
    y.set_dims(Dims::from_slice(&dims));
    Ok(())
}

fn roi_align(op: &Op, out: &mut Outputs) -> Outcome {
    let features = op.input("features")?;
    let y = out.push(features.dtype());
    let (height, width) = (op.int("pooled_height")?, op.int("pooled_width")?);
    if height < 1 || width < 1 {
        refuse!(["pooled_height"], "expected a pooled size of 1 or more, found {height}x{width}");
    }
    let (mut dims, [regions, _]) = (features.dims()?, with_known_rank(op.input("rois")?)?);
    let first_spatial = if features.format().axes() == Some("NHWC") { 1 } else { 2 };
    if dims.len() < 4 {
        refuse!([features], "expected {features} to be an image, found {}", List(&dims));
    }
    dims[0] = regions;
    dims[first_spatial..][..2].copy_from_slice(&[height, width].map(Dim::fixed));
    y.set_dims(dims);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn the_grid_gives_the_size_of_the_result() {
        accepts("GridSampler2D", "float16[?, 3, 8, 8]; float16[2, 4, 5, 2]", "float16[2, 3, 4, 5]");
        refuses("GridSampler2D", "float16[2, 3, 8, 8]; float16[2, 4, 5, 3]", "[2, H, W, 2]");
        refuses("GridSampler2D", "float16[3, 8, 8]; float16[2, 4, 5, 2]", "rank 4");
    }

    #[test]
    fn each_region_is_pooled() {
        let call = |height| {
            format!(
                "float16[1, 3, 9, 9]; float16[7, 5]; pooled_height = {height}; pooled_width = 2"
            )
        };
        accepts("ROIAlign", &call(4), "float16[7, 3, 4, 2]");
        refuses("ROIAlign", &call(0), "1 or more");
    }
}
