// `switch`: sends `value` to the output that `control` chooses.
module csa_switch (
    input  logic        enable,
    input  logic        control_valid,
    output logic        control_ready,
    input  logic [63:0] control_data,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic        if_false_valid,
    input  logic        if_false_ready,
    output logic [63:0] if_false_data,
    output logic        if_true_valid,
    input  logic        if_true_ready,
    output logic [63:0] if_true_data,
    output logic        fired
);
  logic chooses_true;
  logic has_slot;

  assign chooses_true = control_data != 0;
  assign has_slot = chooses_true ? if_true_ready : if_false_ready;
  assign fired = enable && control_valid && value_valid && has_slot;

  assign control_ready = fired;
  assign value_ready = fired;
  assign if_false_valid = fired && !chooses_true;
  assign if_false_data = value_data;
  assign if_true_valid = fired && chooses_true;
  assign if_true_data = value_data;
endmodule
