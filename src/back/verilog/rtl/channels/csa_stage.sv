// A stage: a pipeline register on a route, with a second slot. A token takes a cycle to pass it.
//
// A full stage still takes a token in the cycle in which it passes one on. So a route is ready
// exactly when it has a free slot anywhere, as the fabric's rule for a channel's capacity asks.
module csa_stage #(
    parameter int WIDTH = 64
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             enable,
    input  logic             in_valid,
    output logic             in_ready,
    input  logic [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  logic             out_ready,
    output logic [WIDTH-1:0] out_data
);
  logic [1:0] count;
  logic [WIDTH-1:0] second;

  assign in_ready = enable && (count != 2 || out_ready);
  assign out_valid = count != 0;

  always_ff @(posedge clock) begin
    if (reset) count <= 2'd0;
    else count <= count + 2'(in_valid && in_ready) - 2'(out_valid && out_ready);
    if (out_ready || !out_valid) out_data <= count == 2 ? second : in_data;
    if (in_ready) second <= in_data;
  end
endmodule
