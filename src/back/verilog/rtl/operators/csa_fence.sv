// `fence`: waits for a token at every input, and sends `done`.
module csa_fence (
    input  logic        enable,
    input  logic        after_valid,
    output logic        after_ready,
    input  logic [63:0] after_data,
    input  logic        a_valid,
    output logic        a_ready,
    input  logic        b_valid,
    output logic        b_ready,
    input  logic        c_valid,
    output logic        c_ready,
    output logic        done_valid,
    input  logic        done_ready,
    output logic [63:0] done_data,
    output logic        fired
);
  assign fired = enable && after_valid && a_valid && b_valid && c_valid && done_ready;

  assign after_ready = fired;
  assign a_ready = fired;
  assign b_ready = fired;
  assign c_ready = fired;
  assign done_valid = fired;
  assign done_data = after_data;
endmodule
