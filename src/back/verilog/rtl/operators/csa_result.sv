// `result`, `keep` and `next`: takes one token, and holds it for the host. The phase cannot drain
// without that word, so the operator counts as at rest only once it has it.
module csa_result (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic [63:0] word,
    output logic        fired,
    output logic        at_rest
);
  assign fired = enable && value_valid && !at_rest;
  assign value_ready = fired;

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b0;
    else if (fired) at_rest <= 1'b1;
    if (fired) word <= value_data;
  end
endmodule
