// `stride`: sends `first`, `first + step` and so on, one value for each true `go`.
module csa_stride #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        go_valid,
    output logic        go_ready,
    input  logic [63:0] go_data,
    input  logic        first_valid,
    output logic        first_ready,
    input  logic [63:0] first_data,
    input  logic        step_valid,
    output logic        step_ready,
    input  logic [63:0] step_data,
    output logic        value_valid,
    input  logic        value_ready,
    output logic [63:0] value_data,
    output logic        fired,
    output logic        at_rest
);
  logic [63:0] next_value, kept_step;
  logic [63:0] step, stepped;
  logic goes_on, has_inputs;

  assign goes_on = go_data != 0;
  assign has_inputs = go_valid && (!at_rest || (first_valid && step_valid));
  assign fired = enable && has_inputs && (value_ready || !goes_on);

  assign go_ready = fired;
  assign first_ready = fired && at_rest;
  assign step_ready = first_ready;
  assign value_valid = fired && goes_on;
  assign value_data = at_rest ? first_data : next_value;
  assign step = at_rest ? step_data : kept_step;

  csa_extend #(.TYPE(TYPE)) wrap (.bits(value_data + step), .word(stepped));

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !goes_on;
    if (fired) begin
      next_value <= stepped;
      kept_step <= step;
    end
  end
endmodule
