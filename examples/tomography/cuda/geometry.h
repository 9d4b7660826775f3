#pragma once

// A cone-beam scanner that turns around the z axis. At angle 0 the source is on the positive x
// axis, and the detector's columns count along y and its rows along z. Volume and detector are
// centred. Volumes are stored as [z][y][x], and projections as [view][row][column].
struct Geometry {
  float source_to_axis, source_to_detector;
  int voxels;  // Along each side of the volume.
  float voxel_size;
  int rows, columns;
  float pixel_size;
};
