// `hold`: sends a loop invariant for each test of a `while`. The first copy needs no `go`, and from
// then on it fires as `repeat` does.
module csa_hold (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        go_valid,
    output logic        go_ready,
    input  logic [63:0] go_data,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output logic        fired,
    output logic        at_rest
);
  logic sends;

  assign sends = at_rest || go_data != 0;
  assign fired = enable && (at_rest || go_valid) && value_valid && (out_ready || !sends);

  assign go_ready = fired && !at_rest;
  assign value_ready = fired && !sends;
  assign out_valid = fired && sends;
  assign out_data = value_data;

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !sends;
  end
endmodule
