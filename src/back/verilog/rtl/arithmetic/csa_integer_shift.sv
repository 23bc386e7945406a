// A barrel shifter for SHL, SHR, ROTL or ROTR. SHR copies the sign of a signed integer.
module csa_integer_shift #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::SHL,
    // A power of two.
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1
) (
    input  logic [WIDTH-1:0]         a,
    input  logic [$clog2(WIDTH)-1:0] count,
    output logic [WIDTH-1:0]         result
);
  if (OPERATION == csa_pkg::SHL) begin : g_left
    assign result = a << count;
  end else if (OPERATION == csa_pkg::SHR && SIGNED) begin : g_right_arithmetic
    assign result = $signed(a) >>> count;
  end else if (OPERATION == csa_pkg::SHR) begin : g_right_logical
    assign result = a >> count;
  end else begin : g_rotate
    // Each bit of the count selects a rotation by its own power of two.
    always_comb begin
      result = a;
      for (int stage = 0; stage < $clog2(WIDTH); stage++) begin
        if (count[stage] && OPERATION == csa_pkg::ROTL) begin
          result = (result << (1 << stage)) | (result >> (WIDTH - (1 << stage)));
        end else if (count[stage]) begin
          result = (result >> (1 << stage)) | (result << (WIDTH - (1 << stage)));
        end
      end
    end
  end
endmodule
