// `buffer`: passes tokens on. Its slots are those of the queue in front of it.
module csa_buffer (
    input  logic        enable,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [63:0] out_data,
    output logic        fired
);
  assign fired = enable && value_valid && out_ready;

  assign value_ready = fired;
  assign out_valid = fired;
  assign out_data = value_data;
endmodule
