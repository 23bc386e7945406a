mod example;
mod files;
mod stored_order;
mod tracing;
