"""From a method's name to a result. (`methods` would hide the public function of that name.)"""
