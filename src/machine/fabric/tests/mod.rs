mod files;
mod floorplan;
