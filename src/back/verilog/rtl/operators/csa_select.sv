// `select`: takes all three inputs, and passes on the one that `control` chooses.
module csa_select (
    input  logic        enable,
    input  logic        control_valid,
    output logic        control_ready,
    input  logic [63:0] control_data,
    input  logic        if_false_valid,
    output logic        if_false_ready,
    input  logic [63:0] if_false_data,
    input  logic        if_true_valid,
    output logic        if_true_ready,
    input  logic [63:0] if_true_data,
    output logic        value_valid,
    input  logic        value_ready,
    output logic [63:0] value_data,
    output logic        fired
);
  assign fired = enable && control_valid && if_false_valid && if_true_valid && value_ready;

  assign control_ready = fired;
  assign if_false_ready = fired;
  assign if_true_ready = fired;
  assign value_valid = fired;
  assign value_data = control_data != 0 ? if_true_data : if_false_data;
endmodule
