// `reduce` and `scan`: folds a loop's values into an accumulator, and sends that on a false `go`. A
// `scan` also sends the accumulator on `running` in each iteration, as it was before the step.
//
// A step takes LATENCY cycles to reach the accumulator, and the operator does not fire meanwhile.
module csa_reduce #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter int LATENCY = 1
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
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output logic        running_valid,
    input  logic        running_ready,
    output logic [63:0] running_data,
    // It will fire once its last step has ended.
    output logic        busy,
    output logic        fired,
    output logic        at_rest
);
  logic [63:0] accumulator, so_far, stepped, arrived;
  logic goes_on, has_inputs, has_slot, is_ready, is_stepping, has_arrived;
  csa_pkg::fault_t unused_fault;

  assign goes_on = go_data != 0;
  assign has_inputs = go_valid && (first_valid || !at_rest) && (value_valid || !goes_on);
  assign has_slot = goes_on ? running_ready : out_ready;
  assign is_ready = enable && has_inputs && has_slot;
  assign fired = is_ready && !is_stepping;
  assign busy = is_ready && is_stepping;

  assign go_ready = fired;
  assign first_ready = fired && at_rest;
  assign value_ready = fired && goes_on;
  assign so_far = at_rest ? first_data : accumulator;
  assign out_valid = fired && !goes_on;
  assign out_data = so_far;
  assign running_valid = fired && goes_on;
  assign running_data = so_far;

  csa_arithmetic #(.OPERATION(OPERATION), .TYPE(TYPE)) unit (
      .a(so_far), .b(value_data), .c(64'd0), .result(stepped), .fault(unused_fault)
  );
  csa_pipeline #(.REGISTERS(LATENCY - 1)) pipeline (
      .clock, .reset, .busy(is_stepping),
      .in_valid(fired), .in_data(stepped), .out_valid(has_arrived), .out_data(arrived)
  );

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= !goes_on;
    if (has_arrived) accumulator <= arrived;
  end
endmodule
