// `seq`: counts from `lo` towards `hi`. Each firing sends a counter and a true `go`, and the one
// after the last counter sends a false `go` alone.
//
// It keeps the distance to the last value in the range, and not `hi`, so that a counter which would
// wrap cannot seem to be in range again.
module csa_seq #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter csa_pkg::type_t STEP_TYPE = csa_pkg::I64,
    parameter bit INCLUSIVE = 0
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        lo_valid,
    output logic        lo_ready,
    input  logic [63:0] lo_data,
    input  logic        hi_valid,
    output logic        hi_ready,
    input  logic [63:0] hi_data,
    input  logic        step_valid,
    output logic        step_ready,
    input  logic [63:0] step_data,
    input  logic        after_valid,
    output logic        after_ready,
    output logic        counter_valid,
    input  logic        counter_ready,
    output logic [63:0] counter_data,
    output logic        go_valid,
    input  logic        go_ready,
    output logic [63:0] go_data,
    output csa_pkg::fault_t fault,
    output logic        fired,
    output logic        at_rest
);
  localparam bit IS_SIGNED = csa_pkg::is_signed(TYPE);
  localparam bit STEP_IS_SIGNED = csa_pkg::is_signed(STEP_TYPE);

  logic [63:0] next_counter, kept_step, kept_distance;
  logic is_spent;

  logic [63:0] step, stride;
  logic counts_down;
  assign step = at_rest ? step_data : kept_step;
  assign counts_down = STEP_IS_SIGNED && step[63];
  assign stride = counts_down ? -step : step;

  // These describe the range at the inputs, and so hold only at rest.
  logic [63:0] least, greatest;
  logic is_ordered, has_first;
  assign least = counts_down ? hi_data : lo_data;
  assign greatest = counts_down ? lo_data : hi_data;
  assign is_ordered = IS_SIGNED ? $signed(least) < $signed(greatest) : least < greatest;
  assign has_first = is_ordered || (INCLUSIVE && least == greatest);

  logic [63:0] distance;
  logic goes_on, has_inputs, is_ready, raises;
  assign distance = at_rest ? greatest - least - (INCLUSIVE ? 64'd0 : 64'd1) : kept_distance;
  assign raises = at_rest && step_data == 0;
  assign goes_on = at_rest ? has_first : !is_spent;
  assign has_inputs = !at_rest || (lo_valid && hi_valid && step_valid && after_valid);
  assign is_ready = enable && has_inputs;
  assign fired = is_ready && !raises && go_ready && (counter_ready || !goes_on);
  assign fault = is_ready && raises ? csa_pkg::INVALID_ARGUMENT : csa_pkg::NO_FAULT;

  assign lo_ready = fired && at_rest;
  assign hi_ready = lo_ready;
  assign step_ready = lo_ready;
  assign after_ready = lo_ready;
  assign counter_valid = fired && goes_on;
  assign counter_data = at_rest ? lo_data : next_counter;
  assign go_valid = fired;
  assign go_data = 64'(goes_on);

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !goes_on;
    if (fired) begin
      next_counter <= counter_data + step;
      kept_step <= step;
      kept_distance <= distance - stride;
      is_spent <= distance < stride;
    end
  end
endmodule
