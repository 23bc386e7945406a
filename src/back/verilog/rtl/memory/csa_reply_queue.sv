// Holds each reply for a number of cycles of its own. Replies leave in order, at most one a cycle.
module csa_reply_queue #(
    parameter int WIDTH = 64,
    parameter int DEPTH = 64
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             in_valid,
    input  logic [WIDTH-1:0] in_data,
    input  logic [     31:0] wait_cycles,
    output logic             out_valid,
    output logic [WIDTH-1:0] out_data,
    output logic             busy
);
  localparam int COUNT_BITS = $clog2(DEPTH + 1);

  // These times wrap, so only their differences mean anything.
  logic [31:0] now, due;
  logic [COUNT_BITS-1:0] count;

  csa_waiting_queue #(.WIDTH(32 + WIDTH), .DEPTH(DEPTH)) replies (
      .clock, .reset, .push(in_valid), .pushed({now + wait_cycles, in_data}),
      .pop(out_valid), .count, .oldest({due, out_data})
  );

  assign busy = count != 0;
  assign out_valid = busy && $signed(now - due) >= 0;

  always_ff @(posedge clock) now <= reset ? 32'd0 : now + 32'd1;
endmodule
