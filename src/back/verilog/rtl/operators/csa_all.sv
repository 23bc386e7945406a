// `all`: waits for a token at every input, and passes `value` on.
module csa_all (
    input  logic        enable,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    input  logic        a_valid,
    output logic        a_ready,
    input  logic        b_valid,
    output logic        b_ready,
    input  logic        c_valid,
    output logic        c_ready,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output logic        fired
);
  assign fired = enable && value_valid && a_valid && b_valid && c_valid && out_ready;

  assign value_ready = fired;
  assign a_ready = fired;
  assign b_ready = fired;
  assign c_ready = fired;
  assign out_valid = fired;
  assign out_data = value_data;
endmodule
