// `repeat`: sends a copy of a loop invariant for each true `go`. The invariant stays in its queue
// until a false `go` takes it.
module csa_repeat (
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
    output logic        fired
);
  logic goes_on;

  assign goes_on = go_data != 0;
  assign fired = enable && go_valid && value_valid && (out_ready || !goes_on);

  assign go_ready = fired;
  assign value_ready = fired && !goes_on;
  assign out_valid = fired && goes_on;
  assign out_data = value_data;
endmodule
