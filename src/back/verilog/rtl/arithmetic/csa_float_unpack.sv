// Splits an IEEE 754 float into its sign, exponent and significand, and classifies it.
//
// The significand includes the hidden bit, which has the binary point after it. The exponent keeps
// its bias, so a finite float is `significand * 2 ** (exponent - bias)`. The exponent is signed and
// two bits wider than its field, so that it can hold the exponent of a product or a quotient.
module csa_float_unpack #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23,
    // Whether to shift a subnormal until its top bit is set, which takes its exponent below 1.
    parameter logic NORMALIZE = 1'b1
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] value,
    output logic                                 sign,
    output logic signed [EXPONENT_BITS+1:0]      exponent,
    output logic [FRACTION_BITS:0]               significand,
    output logic                                 is_zero,
    output logic                                 is_infinite,
    output logic                                 is_nan
);
  logic [EXPONENT_BITS-1:0] exponent_field;
  logic [FRACTION_BITS-1:0] fraction;
  assign {sign, exponent_field, fraction} = value;

  assign is_zero = exponent_field == '0 && fraction == '0;
  assign is_infinite = &exponent_field && fraction == '0;
  assign is_nan = &exponent_field && fraction != '0;

  // A subnormal has the exponent 1, although its field holds 0.
  logic hidden_bit;
  logic signed [EXPONENT_BITS+1:0] raw_exponent;
  assign hidden_bit = exponent_field != '0;
  assign raw_exponent = {2'b00, exponent_field[EXPONENT_BITS-1:1], exponent_field[0] | !hidden_bit};

  if (NORMALIZE) begin : g_normalize
    csa_float_normalize #(
        .WIDTH(FRACTION_BITS + 1), .EXPONENT_WIDTH(EXPONENT_BITS + 2)
    ) u_normalize (
        .exponent(raw_exponent), .significand({hidden_bit, fraction}),
        .normal_exponent(exponent), .normal_significand(significand)
    );
  end else begin : g_keep
    assign exponent = raw_exponent;
    assign significand = {hidden_bit, fraction};
  end
endmodule
