// Makes a token of the low bits of a word: it extends the sign of a signed type, and else zeros.
module csa_extend #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64
) (
    input  logic [63:0] bits,
    output logic [63:0] word
);
  localparam int BITS = csa_pkg::bits_of(TYPE);
  localparam logic [63:0] MASK = ~64'd0 >> (64 - BITS);

  assign word = csa_pkg::is_signed(TYPE) && bits[BITS-1] ? bits | ~MASK : bits & MASK;
endmodule
