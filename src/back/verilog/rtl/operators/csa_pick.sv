// `pick`: takes `control` and the input that it chooses, and leaves the other input alone.
module csa_pick (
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
  logic chooses_true;
  logic has_chosen;

  assign chooses_true = control_data != 0;
  assign has_chosen = chooses_true ? if_true_valid : if_false_valid;
  assign fired = enable && control_valid && has_chosen && value_ready;

  assign control_ready = fired;
  assign if_false_ready = fired && !chooses_true;
  assign if_true_ready = fired && chooses_true;
  assign value_valid = fired;
  assign value_data = chooses_true ? if_true_data : if_false_data;
endmodule
